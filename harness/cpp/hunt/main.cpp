// Answers each line of JSON on its input with another. hunt/tool.py is the other side.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "generator.hpp"
#include "gpu/driver.hpp"
#include "gpu/probe.hpp"
#include "gpu_worker.hpp"
#include "hazards.hpp"
#include "kinship.hpp"
#include "model/json.hpp"
#include "running.hpp"
#include "shrinker.hpp"
#include "source.hpp"

namespace hunt {
namespace {

using repro::Json;
using Texts = std::vector<std::string>;

Texts texts_of(const std::vector<Kernel>& kernels) {
  Texts texts;
  for (const Kernel& kernel : kernels) texts.push_back(to_text(kernel));
  return texts;
}

std::vector<Kernel> kernels_in(const Json& request) {
  std::vector<Kernel> kernels;
  for (const std::string& text : request.at("kernels").get<Texts>())
    kernels.push_back(from_text(text));
  if (kernels.empty()) throw repro::Error("there is no kernel");
  return kernels;
}

Wish wish_in(const Json& request) {
  return {request.at("language") == "ptx" ? Language::ptx : Language::cuda,
          request.at("capability"), request.at("may_wait"),
          request.value("without", std::set<std::string>())};
}

std::string file_in(const Json& request, const char* key) {
  const std::string path = request.value(key, "");
  return path.empty() ? "" : repro::read_file(path);
}

Json generated(const Json& request) {
  const auto avoided = request.at("avoid").get<std::vector<std::set<std::string>>>();
  const Wish wish = wish_in(request);
  Texts texts;
  const u64 first = request.at("first");
  for (u64 number = first; number < first + request.at("count").get<u64>(); ++number) {
    const Kernel kernel = generate(wish, request.at("seed"), number);
    const auto traits = avoided.empty() ? std::set<std::string>() : traits_of(kernel);
    const auto is_held = [&](const auto& pattern) {
      return std::ranges::includes(traits, pattern);
    };
    if (std::ranges::none_of(avoided, is_held)) texts.push_back(to_text(kernel));
  }
  return texts;
}

Json each_alone(const Json& request) {
  Json named = Json::object();
  for (const Kernel& kernel : each_operation_alone(wish_in(request), request.at("seed"))) {
    named[kernel.statements.back().operation->name] = to_text(kernel);
  }
  return named;
}

std::string source_of(const Json& request) {
  const std::vector<Kernel> kernels = kernels_in(request);
  const std::string form = request.at("form");
  if (kernels[0].language == Language::cuda) return cuda_module(kernels, form == "disarmed");
  if (form == "module") return ptx_module(kernels, request.at("capability"));
  return inline_ptx(kernels[0], form == "disarmed");
}

Json described(const Kernel& kernel) {
  const Data data(kernel);
  Json parameters = Json::array();
  for (const Variable& variable : kernel.variables) {
    if (variable.origin != Origin::parameter) continue;
    parameters.push_back({width_of(variable.type), static_cast<u64>(variable.values[0])});
  }
  const auto is_given_nan = [](const Variable& variable) {
    return std::ranges::any_of(variable.values,
                               [&](u128 value) { return holds_nan(variable.type, value); });
  };
  Texts operations;
  for (const Statement& statement : kernel.statements) {
    if (statement.kind == Kind::operation) operations.push_back(statement.operation->name);
  }
  return {{"traits", traits_of(kernel)},
          {"operations", operations},
          {"threads", kernel.threads},
          {"given", data.given},
          {"wanted", data.wanted},
          {"is_given_nan", std::ranges::any_of(kernel.variables, is_given_nan)},
          {"parameters", parameters}};
}

Json report_of(const std::vector<Outcome>& outcomes) {
  Json list = Json::array();
  for (const auto& [state, wrong, detail, got] : outcomes) {
    list.push_back({{"state", state},
                    {"wrong", wrong},
                    {"detail", detail},
                    {"got", outcomes.size() == 1 ? got : Bytes()}});
  }
  return list;
}

Json shrunk(const Json& request) {
  const auto ask_back = [](const std::vector<Kernel>& candidates) {
    std::cout << repro::to_line({{"judge", texts_of(candidates)}}) << std::flush;
    std::string line;
    std::getline(std::cin, line);
    return Json::parse(line).get<std::vector<LaneMask>>();
  };
  return to_text(shrink(kernels_in(request)[0], request.at("wrong"), ask_back));
}

Json answer_here(const Json& request) {
  const std::string what = request.at("do");
  if (what == "generate") return generated(request);
  if (what == "alone") return each_alone(request);
  if (what == "source") return source_of(request);
  if (what == "describe") return described(kernels_in(request)[0]);
  if (what == "relatives")
    return texts_of(relatives_of(kernels_in(request)[0], request.at("capability")));
  if (what == "shrink") return shrunk(request);
  if (what == "scan") return kernels_sure_to_end(file_in(request, "cubin"));
  if (what == "interpret")
    return report_of(interpret(kernels_in(request), file_in(request, "program")));
  throw repro::Error("there is no request " + what);
}

Json answer_on_gpu(const Json& request) {
  [[maybe_unused]] static const CUdevice device = repro::open_context(0);
  if (request.at("do") == "gpu") {
    return repro::device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
           repro::device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }
  const Images images{file_in(request, "cubin"), file_in(request, "program"),
                      file_in(request, "ptx"), request.at("jit_level")};
  return report_of(run_on_gpu(kernels_in(request), images));
}

bool is_kernels_fault(int status) { return status == 700 || (status >= 714 && status <= 719); }

template <class Answer>
std::string reply(const Answer& answer) {
  try {
    return repro::to_line({{"answer", answer()}});
  } catch (const repro::DriverError& error) {
    if (!is_kernels_fault(error.status())) return repro::to_line({{"error", error.what()}});
    return repro::to_line({{"fault", "error " + std::to_string(error.status())}});
  } catch (const std::exception& error) {
    return repro::to_line({{"error", error.what()}});
  }
}

void work() {
  const repro::Descriptor report(repro::report_descriptor, "the report");
  for (std::string line; std::getline(std::cin, line);) {
    report.write(reply([&] { return answer_on_gpu(Json::parse(line)); }));
  }
}

// Only the driver's JIT can crash the worker. What misses the deadline is the machine's doing.
std::string forwarded(GpuWorker& worker, const std::string& line) {
  const auto answer = worker.ask(line);
  if (!answer) {
    const bool is_jit = worker.exit().crashed() && !Json::parse(line).value("ptx", "").empty();
    return repro::to_line({{is_jit ? "fault" : "error", "the driver " + worker.exit().describe()}});
  }
  if (!answer->starts_with("{\"answer\"")) worker.retire();
  return *answer + '\n';
}

void serve() {
  GpuWorker worker;
  for (std::string line; std::getline(std::cin, line);) {
    constexpr std::string_view for_gpu = "gpu ";
    std::cout << (line.starts_with(for_gpu) ? forwarded(worker, line.substr(for_gpu.size()))
                                            : reply([&] { return answer_here(Json::parse(line)); }))
              << std::flush;
  }
}

}  // namespace
}  // namespace hunt

int main(int argc, char** /*argv*/) {
  std::ios::sync_with_stdio(false);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  try {
    (argc > 1 ? hunt::work : hunt::serve)();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
