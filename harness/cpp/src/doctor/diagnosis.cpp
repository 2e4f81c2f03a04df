#include "doctor/diagnosis.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <utility>

#include "gpu/driver.hpp"
#include "gpu/probe.hpp"
#include "system/process.hpp"

namespace repro {
namespace {

// Reading a few files takes no time, unless the driver holds a lock that it will never free.
constexpr std::chrono::seconds survey_limit{3};
constexpr const char* reset_remedy =
    "look for Xid lines in `dmesg`, keep the output of nvidia-bug-report.sh, and reboot the node";
constexpr const char* eager_remedy = "set CUDA_MODULE_LOADING=EAGER";

Finding problem(const char* id, const std::string& cause, const std::string& remedy) {
  return {id, "", cause, remedy, true};
}

Finding note(const char* id, const std::string& symptom, const std::string& cause,
             const std::string& remedy) {
  return {id, symptom, cause, remedy, false};
}

Version leading(const std::string& version, std::size_t parts) {
  Version numbers = parse_version(version);
  numbers.resize(parts);
  return numbers;
}

std::string search_path_entry(const std::string& library) {
  std::istringstream entries(environment("LD_LIBRARY_PATH"));
  for (std::string entry; std::getline(entries, entry, ':');) {
    std::error_code absent;
    const fs::path folder = entry.empty() ? "." : entry;
    if (fs::equivalent(folder / "libcuda.so.1", library, absent)) return folder;
  }
  return {};
}

std::string stop_loading(const std::string& library) {
  const std::string entry = search_path_entry(library);
  if (!entry.empty()) return "take " + entry + " out of LD_LIBRARY_PATH";
  return "remove the link or the line in /etc/ld.so.conf.d that leads to " + library +
         ", and run ldconfig";
}

bool is_compat(const std::string& library) {
  return std::ranges::any_of(fs::path(library).parent_path(), [](const fs::path& part) {
    return part == "compat" || part.string().starts_with("cuda-compat");
  });
}

bool releases_differ(const Examination& seen) {
  const std::string& library = seen.machine.driver.release;
  const std::string& module = seen.host.module_release;
  return !library.empty() && !module.empty() && library != module;
}

std::string both_releases(const Examination& seen) {
  const auto known = [](const std::string& release) {
    return release.empty() ? "of an unknown release" : release;
  };
  return "the kernel module is " + known(seen.host.module_release) + " and libcuda is " +
         known(seen.machine.driver.release);
}

Finding release_mismatch(const Examination& seen) {
  const std::string& library = seen.machine.driver.library;
  if (is_compat(library)) {
    return problem("compat-shadows-driver",
                   "the forward-compatibility library " + library +
                       " shadows the driver's own: " + both_releases(seen),
                   stop_loading(library) + ", or remove the cuda-compat package");
  }
  const bool from_path = !search_path_entry(library).empty();
  return problem("module-library-mismatch", both_releases(seen) + ", and the two must match",
                 "reboot to load the upgraded module; if they still differ, " +
                     (from_path ? stop_loading(library) + " or " : "") +
                     "install the module and the libraries from one release");
}

Finding fabric_not_ready(const Host& host) {
  const std::string release = host.module_release.empty() ? "" : ", " + host.module_release;
  return problem("fabric-manager",
                 "the NVSwitch fabric is not up: the fabric manager is missing, stopped, still "
                 "starting, or of another release than the driver",
                 "install the fabric manager of exactly the driver's release" + release +
                     ", restart nvidia-fabricmanager, and read /var/log/fabricmanager.log");
}

// For the errors that have one cause.
std::optional<Finding> explain_status(int status, const Examination& seen) {
  const std::string& library = seen.machine.driver.library;
  switch (status) {
    case CUDA_ERROR_STUB_LIBRARY:
      return problem("stub-library", library + " is the toolkit's stub, which is only for linking",
                     stop_loading(library));
    case CUDA_ERROR_SYSTEM_NOT_READY:
    case error_fabric_not_ready:
      return fabric_not_ready(seen.host);
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      return release_mismatch(seen);
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      // Any libcuda that is newer than the module tries forward compatibility.
      if (!is_compat(library) && releases_differ(seen)) return release_mismatch(seen);
      return problem("compat-unsupported",
                     "this GPU does not support forward compatibility, which " + library +
                         " needs: " + both_releases(seen),
                     stop_loading(library) + ", and upgrade the driver itself for a newer CUDA");
    case CUDA_ERROR_MPS_CONNECTION_FAILED:
    case CUDA_ERROR_MPS_RPC_FAILURE:
    case CUDA_ERROR_MPS_SERVER_NOT_READY:
      return problem("mps-unreachable", "the MPS daemon or server does not answer",
                     "restart nvidia-cuda-mps-control, which an upgrade leaves on the old driver, "
                     "and check CUDA_MPS_PIPE_DIRECTORY");
    case CUDA_ERROR_OUT_OF_MEMORY:
      return problem("out-of-memory",
                     "other processes hold the GPU's memory, or `ulimit -v` is too low for CUDA",
                     "test when `nvidia-smi` lists no process, with no limit on address space");
    case CUDA_ERROR_ECC_UNCORRECTABLE:
      return problem("ecc-error", "the GPU's memory has an uncorrectable error", reset_remedy);
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
      return problem("jit-missing", "libcuda cannot load libnvidia-ptxjitcompiler.so.1",
                     "install it from the same release as libcuda; a container must mount it too");
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return problem("jit-too-old", "the driver's JIT is older than the PTX",
                     "upgrade the driver, or build SASS for this GPU");
    default:
      return std::nullopt;
  }
}

std::optional<Finding> absent_driver(const Examination& seen) {
  const Host& host = seen.host;
  if (!seen.machine.hardware) {
    return problem("no-hardware", "no NVIDIA GPU is on the PCI bus, and no driver is in /dev",
                   "run on a GPU node; give a container the GPUs, as with `docker run --gpus all`");
  }
  if (is_wsl()) {
    return problem("wsl-driver", "under WSL the driver is Windows's, and it does not answer",
                   "install NVIDIA's driver in Windows and none inside Linux, then run "
                   "`wsl --shutdown`");
  }
  const auto taken = [](const PciGpu& gpu) {
    return !gpu.driver.empty() && gpu.driver != "nvidia";
  };
  if (!host.pci_gpus.empty() && std::ranges::all_of(host.pci_gpus, taken)) {
    const std::string& other = host.pci_gpus.front().driver;
    return problem("other-kernel-driver", "the GPUs are bound to the kernel driver " + other,
                   "blacklist " + other + ", rebuild the initramfs, and reboot");
  }
  const auto control = host.device_nodes.find("/dev/nvidiactl");
  if (host.complete && host.module_release.empty() && control->second == "missing") {
    return problem("module-not-loaded", "the kernel module nvidia is not loaded",
                   "run `modprobe nvidia` as root; if that fails, `dkms status` and `dmesg` say "
                   "whether it was built and signed for this kernel");
  }
  if (seen.machine.driver.library.empty()) {
    return problem("library-missing", "the driver's libcuda.so.1 is missing or damaged",
                   "install the driver's CUDA libraries and run ldconfig; a container must mount "
                   "them from the host");
  }
  return std::nullopt;
}

std::optional<Finding> unusable_device_node(const Host& host) {
  // A scheduler's cgroup refuses other jobs' GPUs with another error, and that is no fault.
  const std::string denied = std::generic_category().message(EACCES);
  for (const auto& [path, state] : host.device_nodes) {
    if (state != denied) continue;
    return problem("device-node-denied", "this user may not open " + path,
                   "join the group that owns it, or set the module's NVreg_DeviceFileMode to 0666");
  }
  for (const auto& [path, state] : host.device_nodes) {
    if (state != "missing") continue;
    return problem("device-node-missing", path + " is missing",
                   "run `nvidia-modprobe -u -c 0` as root, at every boot; a container must be "
                   "started after that");
  }
  return std::nullopt;
}

std::optional<Finding> gpu_off_bus(const Host& host) {
  std::string addresses;
  for (const PciGpu& gpu : host.pci_gpus) {
    if (!gpu.answers) addresses += (addresses.empty() ? "" : ", ") + gpu.address;
  }
  if (addresses.empty()) return std::nullopt;
  return problem("gpu-off-bus", "the GPU at " + addresses + " has fallen off the bus",
                 "power-cycle the node; if it happens again, check the GPU's seating and power");
}

std::optional<Finding> hidden_gpus(const Machine& machine) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible == nullptr) return std::nullopt;
  // A list that begins with the first GPU, and asks for more than there are, hides none.
  const std::string list = visible + std::string(",");
  if (list.starts_with("0,") &&
      std::cmp_greater(std::ranges::count(list, ','), machine.gpus.size())) {
    return std::nullopt;
  }
  return problem("gpus-hidden",
                 std::string("CUDA_VISIBLE_DEVICES is '") + visible +
                     "', which hides the GPUs that it does not list",
                 "unset it; in a Slurm job, ask for the GPUs with --gres");
}

Finding missing_gpus(const Examination& seen) {
  if (auto finding = gpu_off_bus(seen.host)) return *finding;
  if (auto finding = hidden_gpus(seen.machine)) return *finding;
  return problem("gpus-missing",
                 "the PCI bus has " + std::to_string(seen.host.pci_gpus.size()) + " and CUDA has " +
                     std::to_string(seen.machine.gpus.size()) +
                     ": a GPU has failed, is kept from this job or container, or is in MIG mode "
                     "with no instance",
                 "compare `lspci -d 10de:` with `nvidia-smi -L`, and look for Xid and "
                 "RmInitAdapter lines in `dmesg`");
}

Finding stuck_driver() {
  return problem("driver-hangs",
                 "the driver is stuck, or is slow to start without nvidia-persistenced",
                 std::string("start nvidia-persistenced; if that does not help, ") + reset_remedy);
}

Finding unexplained() {
  return problem("unexplained", "none of the usual ones: the driver or the GPU is faulty",
                 reset_remedy);
}

// From the most specific evidence to the least.
Finding explain_start(const Examination& seen) {
  const int status = seen.machine.status;
  if (auto finding = explain_status(status, seen)) return *finding;
  if (auto finding = gpu_off_bus(seen.host)) return *finding;
  if (seen.machine.hung) return stuck_driver();
  if (auto finding = absent_driver(seen)) return *finding;
  // A hidden GPU stops the driver before it loads nvidia-uvm, so that file proves nothing here.
  if (auto finding = hidden_gpus(seen.machine); finding && status == CUDA_ERROR_NO_DEVICE) {
    return *finding;
  }
  if (auto finding = unusable_device_node(seen.host)) return *finding;
  if (status == CUDA_ERROR_NOT_INITIALIZED && seen.host.hmm) {
    return problem("hmm",
                   "nvidia-uvm has heterogeneous memory management (HMM) on, which with the open "
                   "kernel module fails to start on some kernels",
                   "put `options nvidia_uvm uvm_disable_hmm=1` in /etc/modprobe.d, and reboot");
  }
  if (releases_differ(seen)) return release_mismatch(seen);
  if (status == CUDA_ERROR_NO_DEVICE) return missing_gpus(seen);
  if (status == CUDA_ERROR_UNKNOWN) {
    return problem("uvm-broken",
                   "most often nvidia-uvm is in a bad state, or /dev/nvidia-uvm is left over from "
                   "an earlier module",
                   "reload nvidia_uvm and run `nvidia-modprobe -u -c 0` as root, or reboot");
  }
  return unexplained();
}

Finding explain_trial(const Trial& trial, const GpuInfo& gpu, const Examination& seen) {
  if (gpu.compute_mode == "prohibited") {
    return problem("compute-prohibited", "its compute mode is prohibited",
                   "run `nvidia-smi --compute-mode=DEFAULT` as root");
  }
  if (trial.status == CUDA_ERROR_DEVICE_UNAVAILABLE && gpu.compute_mode == "exclusive") {
    return problem("gpu-busy", "it is in exclusive-process mode, and another process has it",
                   "test when `nvidia-smi` lists no process on it");
  }
  if (auto finding = explain_status(trial.status, seen)) return *finding;
  if (trial.hung && trial.module_loading == "lazy") {
    return problem("lazy-loading-hang", "lazy module loading has deadlocked, or the GPU is stuck",
                   eager_remedy + std::string("; if that does not help, ") + reset_remedy);
  }
  return trial.hung ? stuck_driver() : unexplained();
}

void add_problems(std::vector<Finding>& findings, const Examination& seen, int expect_gpus) {
  const auto add = [&](Finding finding, const std::string& symptom) {
    finding.symptom = symptom;
    findings.push_back(std::move(finding));
  };
  const Machine& machine = seen.machine;
  if (!machine.problem.empty()) {
    add(explain_start(seen), machine.problem);
    return;
  }
  const std::string found = std::to_string(machine.gpus.size());
  if (std::cmp_less(machine.gpus.size(), expect_gpus)) {
    add(missing_gpus(seen),
        "expected " + std::to_string(expect_gpus) + " GPUs, and found " + found);
  } else if (const auto finding = gpu_off_bus(seen.host)) {
    add(*finding, "a GPU does not answer");
  }
  for (const Trial& trial : seen.trials) {
    if (trial.problem.empty()) continue;
    add(explain_trial(trial, machine.gpus.at(trial.gpu), seen),
        "GPU " + std::to_string(trial.gpu) + ": " + trial.problem);
  }
  if (!seen.host.complete) add(stuck_driver(), "the driver's files in /proc or /sys do not answer");
}

void add_notes(std::vector<Finding>& findings, const Examination& seen) {
  const auto& gpus = seen.machine.gpus;
  if (gpus.size() < seen.host.pci_gpus.size() && findings.empty()) {
    const Finding why = missing_gpus(seen);
    findings.push_back(note("gpus-unseen", "CUDA does not see every GPU", why.cause, why.remedy));
  }
  if (releases_differ(seen)) {
    findings.push_back(
        note("forward-compatibility", both_releases(seen),
             "a libcuda from another release is in use, and works",
             "to test the installed driver, " + stop_loading(seen.machine.driver.library)));
  }
  if (std::ranges::any_of(gpus, &GpuInfo::mps)) {
    findings.push_back(note("mps", "runs leave out the cells that may fault",
                            "under MPS, one client's fault ends the others' work",
                            "stop MPS for a full run"));
  }
  if (std::ranges::any_of(gpus, is_mig_instance)) {
    findings.push_back(note("mig", "a run tests only the MIG instances listed above",
                            "a process does not see every instance",
                            "run once for each, with its UUID in CUDA_VISIBLE_DEVICES"));
  }
  if (std::ranges::count(seen.trials, "lazy", &Trial::module_loading) != 0) {
    findings.push_back(note("lazy-loading", "a program may hang at a kernel's first launch",
                            "lazy module loading waits for running kernels, which may be waiting "
                            "for the new one or for the host",
                            std::string("for such a program, ") + eager_remedy));
  }
}

void add_toolkit_notes(std::vector<Finding>& findings, const DriverInfo& driver,
                       const std::vector<std::string>& toolkits) {
  const std::string cause = "it is newer than this driver, which is for CUDA " + driver.cuda;
  for (const std::string& toolkit : toolkits) {
    if (!accepts_sass(driver, toolkit)) {
      findings.push_back(note("toolkit-too-new",
                              "programs built by toolkit " + toolkit + " give error 35", cause,
                              "upgrade the driver, or build with an older toolkit"));
    } else if (!accepts_ptx(driver, toolkit)) {
      findings.push_back(note("ptx-too-new", "PTX from toolkit " + toolkit + " gives error 222",
                              cause, "build SASS for this GPU, or upgrade the driver"));
    }
  }
}

}  // namespace

Examination examine(const Machine& machine, bool try_kernels) {
  Examination seen{machine, survey_host(std::min(survey_limit, driver_deadline())), {}};
  if (try_kernels && machine.problem.empty()) seen.trials = try_gpus(machine.gpus);
  return seen;
}

std::vector<Finding> diagnose(const Examination& seen, int expect_gpus,
                              const std::vector<std::string>& toolkits) {
  std::vector<Finding> findings;
  add_problems(findings, seen, expect_gpus);
  if (seen.machine.problem.empty()) {
    add_notes(findings, seen);
    add_toolkit_notes(findings, seen.machine.driver, toolkits);
  }
  return findings;
}

std::string with_diagnosis(const std::string& problem, const Examination& seen, int expect_gpus) {
  const auto findings = diagnose(seen, expect_gpus, {});
  if (findings.empty() || !findings.front().is_problem) return problem;
  const Finding& first = findings.front();
  const Machine& machine = seen.machine;
  const bool too_few = machine.problem.empty() && std::cmp_less(machine.gpus.size(), expect_gpus);
  const bool said = too_few || problem.find(first.symptom) != std::string::npos;
  std::string text = problem;
  if (!said) text += (text.empty() ? "" : ". ") + first.symptom;
  return text + ". Cause: " + first.cause + ". Remedy: " + first.remedy;
}

std::string origin_of(const std::string& library) {
  if (environment("LD_PRELOAD").find("libcuda.so") != std::string::npos) return "LD_PRELOAD";
  return search_path_entry(library).empty() ? "the system's library path" : "LD_LIBRARY_PATH";
}

bool accepts_sass(const DriverInfo& driver, const std::string& toolkit) {
  return leading(toolkit, 1) <= leading(driver.cuda, 1);
}

bool accepts_ptx(const DriverInfo& driver, const std::string& toolkit) {
  return leading(toolkit, 2) <= leading(driver.cuda, 2);
}

bool is_mig_instance(const GpuInfo& gpu) { return gpu.name.find(" MIG ") != std::string::npos; }

}  // namespace repro
