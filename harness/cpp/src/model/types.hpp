// The data that passes between the parts of the harness; docs/formats.md describes it as JSON.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "model/kind.hpp"

namespace repro {

using Json = nlohmann::json;
using Version = std::vector<int>;

constexpr int no_gpu = -1;

Version parse_version(const std::string& text);

struct Range {
  Version start;
  Version below{1'000'000};

  [[nodiscard]] bool contains(const Version& version) const {
    return start <= version && version < below;
  }
};

struct BuildOutcome {
  std::string status = "ok";
  std::string stage, summary, output;
};

/// What a cell and its result have in common.
struct Identity {
  std::string id, repro, shape, toolkit, host, arch, flags, route, tool, control, command;
  std::string compiler = "nvcc";
  std::string revision;  // Of the repro's code and flags.
  bool is_control = false;
  bool device_dependent = false;

  [[nodiscard]] bool interpreted() const { return route == "interpreted"; }
};

struct Cell : Identity {
  Kind kind = Kind::none;
  BuildOutcome build;
  std::string test, image, runtime;
  std::vector<std::string> libraries;  // That the image needs of the node.
  int jit_level = 4;
  bool jit_debug = false;
  std::array<int, 2> runs_on{};
  Range drivers;
  std::map<std::string, std::string> env;
  bool faults = false;
  bool isolated = false;
  bool peer = false;     // It sees a second GPU, as device 1.
  bool standby = false;  // It is interpreted only in place of a GPU, or when that is asked for.
  double deadline = 20;
  // Of a user's program.
  std::string role, runtime_name;
  std::vector<std::string> launcher, arguments;
  std::string input, start;
  std::map<std::string, std::string> files;

  [[nodiscard]] std::chrono::milliseconds time_limit() const {
    return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(deadline));
  }
  [[nodiscard]] bool is_program() const { return kind == Kind::program; }
  [[nodiscard]] bool needs_gpu() const { return has_device_code_to_run(kind) && !interpreted(); }
  [[nodiscard]] bool forces_jit() const { return kind == Kind::runtime && route == "jit"; }
};

struct Failure {
  std::string check, got, want, detail;
  bool varies = false;  // Its signature names no value, so another one is no news.

  [[nodiscard]] bool of_build() const { return check.starts_with("build/"); }
};

enum class Outcome : std::uint8_t { error, pass, fail, skipped };

/// Why a cell was skipped, where more than its reader must know.
enum class Cause : std::uint8_t {
  other,
  broken_tool,
  old_driver,
  // From here on the run chose to leave it out, which says nothing of the machine.
  no_gpu_wanted,
  faulting,
  hanging,
  host_only,
  slow_tool
};

std::string name_of(Cause cause);

/// One run of a user's program.
struct Execution {
  std::optional<int> status;  // 128 + N for signal N; nothing when the deadline ended it.
  std::string output, errors;
  std::string driver;  // `unused`, `loaded`, or `missing` when it asked for one in vain.
  double seconds = 0;
};

struct Observation {
  Outcome status = Outcome::error;
  std::string reason;
  int checks = 0;
  std::vector<Failure> failures;
  Cause cause = Cause::other;
  std::optional<Execution> execution = std::nullopt;

  [[nodiscard]] bool ran() const { return status == Outcome::pass || status == Outcome::fail; }
  [[nodiscard]] bool left_out() const { return cause >= Cause::no_gpu_wanted; }

  static Observation skipped(const std::string& why, Cause cause = Cause::other) {
    return {Outcome::skipped, why, 0, {}, cause};
  }
  static Observation error(const std::string& why) { return {Outcome::error, why, 0, {}}; }
};

enum class Verdict : std::uint8_t { error, pass, known, fixed, regressed, changed, flaky, skipped };

std::string name_of(Verdict verdict);

/// How what a cell does differs from what it did.
enum class Move : std::uint8_t {
  none,
  newly_tested,
  newly_fixed,
  newly_failing,
  changed,
  vanished,
  newly_in_error
};

struct CellResult : Identity {
  std::string target, driver, driver_release, tool_version;
  int gpu = no_gpu;
  Observation observation;
  Verdict verdict = Verdict::error;
  std::string reason;
  bool newly_seen = false;
  bool fails_run = false;
  Move move = Move::none;  // Since the baseline, or since the machine last ran it.

  /// By the interpreter, or for want of a disassembler. That is no fault of the machine.
  [[nodiscard]] bool refused() const { return interpreted() && verdict == Verdict::skipped; }
};

struct GpuInfo {
  int index = 0;
  std::string name, target, uuid;
  int capability = 0;
  bool watchdog = false;
  std::string compute_mode = "default";
  bool mps = false;
  int peer = no_gpu;  // Another that a cell on this one may use. It is not stored.
};

struct DriverInfo {
  std::string cuda, release, library;

  [[nodiscard]] std::string name() const { return release.empty() ? "for CUDA " + cuda : release; }
};

struct Machine {
  bool hardware = false;
  bool hung = false;
  int status = 0;  // The driver's error number, where it gave one.
  std::string problem;
  DriverInfo driver;
  std::vector<GpuInfo> gpus;
};

struct About {
  std::string title, source, stage, effect, mechanism, workaround, vendor_bug, component;
  std::vector<std::string> tags;
};

struct CompilerInfo {
  std::string toolkit, nvcc, host, host_path, host_version;
  std::string compiler = "nvcc";
};

/// The first line of a results file.
struct RunStart {
  int format = 0;
  std::string started, node, os, kernel, pack, matrix, problem;
  std::string rerun;        // The command that reruns a cell, up to the cell's id.
  std::string last_driver;  // Its release when this machine last ran cells on a GPU.
  std::size_t planned = 0;
  bool trial = false;     // Of another driver's libraries, over the installed kernel module.
  bool filtered = false;  // It has only some of the pack's cells.
  DriverInfo driver;
  std::vector<GpuInfo> gpus;
  std::vector<CompilerInfo> compilers;
  std::map<std::string, About> repros;
};

/// The last line of a results file, unless the run was killed.
struct RunEnd {
  int status = 2;
  double seconds = 0;
  std::string problem;
  bool acceptable = false;  // Something got worse, and the machine remembers it for `accept`.
  std::vector<std::string> findings;  // Those of no cell, such as a GPU that is gone.
  std::vector<std::string> notes;     // What this run could not show, or did not keep.
};

#define REPRO_DECLARE_JSON(Type)               \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value);
REPRO_DECLARE_JSON(Kind)
REPRO_DECLARE_JSON(Outcome)
REPRO_DECLARE_JSON(Cause)
REPRO_DECLARE_JSON(Verdict)
REPRO_DECLARE_JSON(Move)
REPRO_DECLARE_JSON(Range)
REPRO_DECLARE_JSON(BuildOutcome)
REPRO_DECLARE_JSON(Cell)
REPRO_DECLARE_JSON(Failure)
REPRO_DECLARE_JSON(Execution)
REPRO_DECLARE_JSON(Observation)
REPRO_DECLARE_JSON(CellResult)
REPRO_DECLARE_JSON(GpuInfo)
REPRO_DECLARE_JSON(DriverInfo)
REPRO_DECLARE_JSON(Machine)
REPRO_DECLARE_JSON(About)
REPRO_DECLARE_JSON(CompilerInfo)
REPRO_DECLARE_JSON(RunStart)
REPRO_DECLARE_JSON(RunEnd)
#undef REPRO_DECLARE_JSON

}  // namespace repro
