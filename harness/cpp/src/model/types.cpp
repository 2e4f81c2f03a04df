#include "model/types.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "model/json.hpp"

namespace repro {

Version parse_version(const std::string& text) {
  Version version;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, '.');) {
    version.push_back(static_cast<int>(std::strtol(part.c_str(), nullptr, 10)));
  }
  return version;
}

namespace {

template <class T>
void read_member(const Json& json, const char* key, T& member) {
  if (const auto found = json.find(key); found != json.end()) found->get_to(member);
}

// Most cells have no use for these members, and a results file is long enough.
template <class T>
void write_unless_empty(Json& json, const char* key, const T& member) {
  if (member != T{}) json[key] = member;
}

}  // namespace

// The words are in the enumeration's order. An unknown one reads as the first, never a green one.
#define DEFINE_WORDS(Type, ...)                                                      \
  const std::vector<std::string> words_of_##Type{__VA_ARGS__};                       \
  void to_json(Json& json, const Type& value) {                                      \
    json = words_of_##Type.at(static_cast<std::size_t>(value));                      \
  }                                                                                  \
  void from_json(const Json& json, Type& value) {                                    \
    const auto& words = words_of_##Type;                                             \
    const auto found = std::ranges::find(words, json.get_ref<const std::string&>()); \
    value = static_cast<Type>(found == words.end() ? 0 : found - words.begin());     \
  }

DEFINE_WORDS(Kind, "", "compile", "kernel", "runtime", "host", "program")
DEFINE_WORDS(Outcome, "error", "pass", "fail", "skipped")
DEFINE_WORDS(Cause, "", "broken-tool", "old-driver", "no-gpu-wanted", "faulting", "hanging",
             "host-only", "slow-tool")
DEFINE_WORDS(Verdict, "error", "pass", "known", "fixed", "regressed", "changed", "flaky", "skipped")
DEFINE_WORDS(Move, "", "newly-tested", "newly-fixed", "newly-failing", "changed", "vanished",
             "newly-in-error")

std::string name_of(Kind kind) { return Json(kind); }

std::string name_of(Cause cause) { return Json(cause); }

std::string name_of(Verdict verdict) { return Json(verdict); }

// The library's own macros define templates, which every user of the header would compile again.
#define WRITE(member) json[#member] = value.member;
#define READ(member) read_member(json, #member, value.member);
#define EACH(ACTION, ...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(ACTION, __VA_ARGS__))
#define DEFINE_JSON(Type, ...)                                             \
  void to_json(Json& json, const Type& value) { EACH(WRITE, __VA_ARGS__) } \
  void from_json(const Json& json, Type& value) { EACH(READ, __VA_ARGS__) }
#define DEFINE_JSON_WITH_RARE(Type, rare, ...)                            \
  void to_json(Json& json, const Type& value) {                           \
    EACH(WRITE, __VA_ARGS__) write_unless_empty(json, #rare, value.rare); \
  }                                                                       \
  void from_json(const Json& json, Type& value) { EACH(READ, rare, __VA_ARGS__) }
#define IDENTITY                                                                                   \
  id, repro, shape, compiler, toolkit, host, arch, flags, route, tool, control, command, revision, \
      is_control, device_dependent

DEFINE_JSON(Range, start, below)
DEFINE_JSON(BuildOutcome, status, stage, summary, output)
DEFINE_JSON(Cell, IDENTITY, kind, build, test, image, runtime, jit_level, jit_debug, runs_on,
            libraries, drivers, env, faults, isolated, peer, standby, deadline, role, runtime_name,
            launcher, arguments, input, start, files)
DEFINE_JSON_WITH_RARE(Failure, varies, check, got, want, detail)
DEFINE_JSON(CellResult, IDENTITY, target, driver, driver_release, tool_version, gpu, observation,
            verdict, reason, newly_seen, fails_run, move)
DEFINE_JSON(GpuInfo, index, name, target, uuid, capability, watchdog, compute_mode, mps)
DEFINE_JSON(DriverInfo, cuda, release, library)
DEFINE_JSON(Machine, hardware, status, problem, driver, gpus)
DEFINE_JSON(About, title, source, stage, effect, mechanism, workaround, vendor_bug, component, tags)
DEFINE_JSON(CompilerInfo, toolkit, nvcc, host, host_path, host_version, compiler)
DEFINE_JSON(RunStart, format, started, node, os, kernel, pack, matrix, problem, rerun, last_driver,
            planned, trial, filtered, driver, gpus, compilers, repros)
DEFINE_JSON(RunEnd, status, seconds, problem, acceptable, findings, notes)

// `stdout` and `stderr` are macros, and so can name no members.
void to_json(Json& json, const Execution& value) {
  json = {{"status", value.status ? Json(*value.status) : Json()},
          {"stdout", value.output},
          {"stderr", value.errors}};
  EACH(WRITE, driver, seconds)
}

void from_json(const Json& json, Execution& value) {
  if (!json.at("status").is_null()) value.status = json.at("status").get<int>();
  read_member(json, "stdout", value.output);
  read_member(json, "stderr", value.errors);
  EACH(READ, driver, seconds)
}

void to_json(Json& json, const Observation& value) {
  EACH(WRITE, status, reason, checks, failures)
  write_unless_empty(json, "cause", value.cause);
  if (value.execution) json["execution"] = *value.execution;
}

void from_json(const Json& json, Observation& value) {
  EACH(READ, status, reason, checks, failures, cause)
  if (json.contains("execution")) value.execution = json.at("execution").get<Execution>();
}

}  // namespace repro
