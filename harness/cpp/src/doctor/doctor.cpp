#include "doctor/doctor.hpp"

#include <unistd.h>

#include <algorithm>
#include <iomanip>

#include "doctor/diagnosis.hpp"
#include "gpu/trial_driver.hpp"
#include "model/json.hpp"
#include "model/pack.hpp"
#include "system/pattern.hpp"
#include "system/process.hpp"

namespace repro {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, id, symptom, cause, remedy, is_problem)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, step, problem, status, hung, module_loading)

namespace {

constexpr int label_width = 15;

struct Report {
  Examination seen;
  std::vector<std::string> toolkits;
  std::vector<Finding> findings;
  int status = 0;
};

// The harness also runs outside any pack, and a damaged pack is no reason to learn nothing.
void add_pack(std::vector<std::string>& toolkits, std::vector<Finding>& findings) {
  if (!fs::exists(pack_folder() / "checksums")) return;
  try {
    for (const CompilerInfo& compiler : open_pack().compilers) toolkits.push_back(compiler.toolkit);
  } catch (const Error& error) {
    findings.push_back({"pack-damaged", error.what(), "it was changed, or copied in part",
                        "copy or build it again", true});
  }
}

Variables cuda_variables() {
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    const std::string name = setting.substr(0, setting.find('='));
    if (name.starts_with("CUDA_") && !name.starts_with("CUDA_REPROS_")) {
      variables[name] = environment(name.c_str());
    }
  }
  return variables;
}

Json as_json(const Report& report) {
  const auto& [machine, host, trials] = report.seen;
  Json json{{"status", report.status},      {"findings", report.findings},
            {"driver", machine.driver},     {"host", host},
            {"gpus", Json::array()},        {"toolkits", Json::array()},
            {"variables", cuda_variables()}};
  if (!machine.driver.library.empty()) json["driver"]["origin"] = origin_of(machine.driver.library);
  for (const Trial& trial : trials) {
    Json gpu = machine.gpus.at(trial.gpu);
    gpu["mig"] = is_mig_instance(machine.gpus.at(trial.gpu));
    gpu["trial"] = trial;
    json["gpus"].push_back(gpu);
  }
  for (const std::string& toolkit : report.toolkits) {
    json["toolkits"].push_back({{"version", toolkit},
                                {"sass", accepts_sass(machine.driver, toolkit)},
                                {"ptx", accepts_ptx(machine.driver, toolkit)}});
  }
  return json;
}

std::ostream& row(std::ostream& out, const std::string& label) {
  return out << std::left << std::setw(label_width) << (label.empty() ? "" : label + ": ");
}

void print_driver(std::ostream& out, const DriverInfo& driver, const Host& host) {
  row(out, "Kernel module") << (host.module_release.empty() ? "not found" : host.module_release)
                            << (host.open_module ? ", open" : "") << (host.hmm ? ", HMM on" : "")
                            << '\n';
  row(out, "libcuda");
  if (driver.library.empty()) {
    out << "not loaded\n";
  } else {
    out << (driver.release.empty() ? "unknown release" : driver.release)
        << (driver.cuda.empty() ? "" : ", for CUDA " + driver.cuda) << '\n';
    row(out, "") << driver.library << ", through " << origin_of(driver.library) << '\n';
  }
  row(out, "Device nodes");
  for (const char* separator = ""; const auto& [path, state] : host.device_nodes) {
    out << std::exchange(separator, ", ") << path << (state == "ok" ? "" : " (" + state + ')');
  }
  out << '\n';
  row(out, "PCI bus") << "GPUs: " << host.pci_gpus.size() << ", NVSwitches: " << host.nvswitches
                      << '\n';
  for (std::string label = "Variables"; const auto& [name, value] : cuda_variables()) {
    row(out, std::exchange(label, "")) << name << '=' << shell_quote(value) << '\n';
  }
}

void print_gpu(std::ostream& out, const GpuInfo& gpu, const Trial& trial) {
  row(out, "GPU " + std::to_string(gpu.index))
      << gpu.name << ", " << gpu.target << ", " << gpu.uuid << '\n';
  row(out, "") << gpu.compute_mode << " compute mode, " << (gpu.watchdog ? "a" : "no")
               << " watchdog, " << (gpu.mps ? "under" : "no") << " MPS, "
               << (is_mig_instance(gpu) ? "a MIG instance" : "no MIG")
               << (trial.module_loading.empty() ? "" : ", " + trial.module_loading + " loading")
               << (trial.problem.empty() ? "; runs a kernel\n" : "; FAILS\n");
}

void print_toolkits(std::ostream& out, const DriverInfo& driver,
                    const std::vector<std::string>& toolkits) {
  if (driver.cuda.empty()) return;
  row(out, "Accepts") << "SASS from toolkits up to " << parse_version(driver.cuda).at(0)
                      << ".x, PTX from toolkits up to " << driver.cuda << '\n';
  for (const std::string& toolkit : toolkits) {
    const char* without_ptx = accepts_sass(driver, toolkit) ? "SASS only" : "neither";
    row(out, "") << toolkit << ": " << (accepts_ptx(driver, toolkit) ? "SASS and PTX" : without_ptx)
                 << '\n';
  }
}

void print_report(std::ostream& out, const Report& report) {
  const auto& [machine, host, trials] = report.seen;
  print_driver(out, machine.driver, host);
  for (const Trial& trial : trials) print_gpu(out, machine.gpus.at(trial.gpu), trial);
  print_toolkits(out, machine.driver, report.toolkits);
  for (const Finding& finding : report.findings) {
    out << (finding.is_problem ? "\nPROBLEM: " : "\nNote: ") << finding.symptom
        << ".\n  Cause: " << finding.cause << ".\n  Remedy: " << finding.remedy << ".\n";
  }
  out << (report.status == 0 ? "\nOK: every GPU that CUDA sees runs a kernel.\n"
                             : "\nERROR: this machine is not ready.\n");
}

}  // namespace

int run_doctor(std::ostream& out, DoctorOptions options) {
  Report report;
  report.toolkits = std::move(options.toolkits);
  for (const std::string& toolkit : report.toolkits) {
    if (!Pattern("^[0-9]{1,3}\\.[0-9]{1,3}(\\.[0-9]{1,4})?$").find_in(toolkit)) {
      throw Error("'" + toolkit + "' is not a toolkit's version, such as 12.4");
    }
  }
  add_pack(report.toolkits, report.findings);
  std::ranges::sort(report.toolkits, {}, parse_version);
  report.toolkits.erase(std::ranges::unique(report.toolkits).begin(), report.toolkits.end());
  report.seen = examine(probe_machine_with(options.driver));
  for (Finding& finding : diagnose(report.seen, options.expect_gpus, report.toolkits)) {
    report.findings.push_back(std::move(finding));
  }
  if (!options.driver.empty()) {
    std::erase_if(report.findings,
                  [](const Finding& finding) { return finding.id == "forward-compatibility"; });
    report.findings.push_back(
        {"trial-driver", "the kernel module was not tested",
         "--driver replaces only the libraries, and the installed module serves them",
         "run again after the real upgrade", false});
  }
  report.status = std::ranges::any_of(report.findings, &Finding::is_problem) ? 2 : 0;
  if (options.json) {
    out << to_line(as_json(report));
  } else {
    print_report(out, report);
  }
  return report.status;
}

}  // namespace repro
