#include "gpu/probe.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>

#include "gpu/driver.hpp"
#include "model/json.hpp"
#include "system/pattern.hpp"
#include "system/process.hpp"

namespace repro {
namespace {

bool exists(const char* absolute) {
  std::error_code absent;
  return fs::exists(system_path(absolute), absent);
}

// Run by root, libcuda makes this node even on a machine with no GPU and no module.
bool has_live_control_node() {
  std::error_code absent;
  if (!fs::is_character_file(system_path("/dev/nvidiactl"), absent) || !exists("/proc/devices")) {
    return exists("/dev/nvidiactl");
  }
  return read_file(system_path("/proc/devices")).find("nvidia") != std::string::npos;
}

bool has_nvidia_hardware(const DriverInfo& driver) {
  const bool on_jetson = exists("/dev/nvgpu") || exists("/dev/nvhost-gpu");
  // WSL has this device for any maker's GPU, and Windows puts libcuda there only for NVIDIA's.
  const bool through_wsl =
      is_wsl() && (!driver.library.empty() || exists("/usr/lib/wsl/lib/libcuda.so.1"));
  return on_jetson || through_wsl || has_live_control_node() || exists("/proc/driver/nvidia") ||
         !nvidia_pci_devices(pci_class_gpu).empty();
}

std::string format_uuid(const CUuuid& uuid) {
  std::string text = "GPU";
  for (int at = 0; at < 16; ++at) {
    if (at == 0 || at == 4 || at == 6 || at == 8 || at == 10) text += '-';
    const auto byte = static_cast<unsigned char>(uuid.bytes[at]);
    for (const int digit : {byte / 16, byte % 16}) text += "0123456789abcdef"[digit];
  }
  return text;
}

}  // namespace

GpuInfo describe_gpu(int index) {
  const Driver& cuda = driver();
  CUdevice device = 0;
  std::array<char, 256> name{};
  CUuuid uuid{};
  require_success("cuDeviceGet", cuda.cuDeviceGet(&device, index));
  require_success("cuDeviceGetName", cuda.cuDeviceGetName(name.data(), name.size() - 1, device));
  require_success("cuDeviceGetUuid", cuda.cuDeviceGetUuid(&uuid, device));
  const int capability =
      10 * device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
      device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const int mode = device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  int mps = 0;  // Drivers before 12.3 do not know the attribute, nor does their cuda.h.
  constexpr auto mps_enabled = static_cast<CUdevice_attribute>(133);
  if (cuda.cuDeviceGetAttribute(&mps, mps_enabled, device) != CUDA_SUCCESS) {
    const std::string pipes = environment("CUDA_MPS_PIPE_DIRECTORY");
    std::error_code absent;
    mps =
        fs::exists(fs::path(pipes.empty() ? "/tmp/nvidia-mps" : pipes) / "control", absent) ? 1 : 0;
  }
  return {.index = index,
          .name = name.data(),
          .target = "sm_" + std::to_string(capability),
          .uuid = format_uuid(uuid),
          .capability = capability,
          .watchdog = device_attribute(device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
          .compute_mode = mode == CU_COMPUTEMODE_DEFAULT      ? "default"
                          : mode == CU_COMPUTEMODE_PROHIBITED ? "prohibited"
                                                              : "exclusive",
          .mps = mps != 0};
}

fs::path system_path(const char* absolute) { return environment("CUDA_REPROS_SYSROOT") + absolute; }

bool is_wsl() { return exists("/dev/dxg"); }

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

std::vector<fs::path> nvidia_pci_devices(const char* pci_class) {
  std::vector<fs::path> devices;
  std::error_code absent;
  for (const auto& device : fs::directory_iterator(system_path("/sys/bus/pci/devices"), absent)) {
    if (first_line(device.path() / "vendor") == "0x10de" &&
        first_line(device.path() / "class").starts_with(pci_class)) {
      devices.push_back(device.path());
    }
  }
  std::ranges::sort(devices);
  return devices;
}

std::chrono::seconds driver_deadline() {
  const std::string given = environment("CUDA_REPROS_DRIVER_DEADLINE");
  if (given.empty()) return std::chrono::seconds(60);
  if (!Pattern("^[1-9][0-9]{0,4}$").find_in(given)) {
    throw Error("CUDA_REPROS_DRIVER_DEADLINE is '" + given + "', not a number of seconds");
  }
  return std::chrono::seconds(std::stoi(given));
}

void report_machine() {
  const Descriptor parent(report_descriptor, "the pipe to the supervisor");
  Machine machine;
  try {
    const Driver& cuda = driver();
    machine.driver.library = cuda.library;
    machine.driver.release = Pattern("[0-9]{3,}(\\.[0-9]+)+$").find_in(cuda.library).value_or("");
    int version = 0;
    if (cuda.cuDriverGetVersion(&version) == CUDA_SUCCESS) {
      machine.driver.cuda =
          std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
    }
    parent.write(to_line(machine));  // The rest may never return.
    int count = 0;
    require_success("cuInit", cuda.cuInit(0));
    require_success("cuDeviceGetCount", cuda.cuDeviceGetCount(&count));
    if (count == 0) throw DriverError("cuDeviceGetCount", CUDA_ERROR_NO_DEVICE);
    for (int index = 0; index < count; ++index) machine.gpus.push_back(describe_gpu(index));
  } catch (const DriverError& error) {
    machine.status = error.status();
    machine.problem = error.what();
  } catch (const Error& error) {
    machine.problem = error.what();
  }
  parent.write(to_line(machine));
}

Machine probe_machine() {
  const auto deadline = Clock::now() + driver_deadline();
  Child child({own_program(), "report-machine"}, {});
  Machine machine;
  while (machine.gpus.empty() && machine.problem.empty()) {
    const auto line = child.read_line(deadline);
    if (!line) {
      const Exit exit = child.finish(deadline);
      machine.problem = "the driver " + exit.describe() + " while starting";
      machine.hung = exit.timed_out;
      machine.hardware = true;  // With no GPU behind it, a driver answers at once.
      break;
    }
    machine = Json::parse(*line);
  }
  machine.hardware =
      machine.hardware || !machine.gpus.empty() || has_nvidia_hardware(machine.driver);
  for (GpuInfo& gpu : machine.gpus) {
    const GpuInfo& next = machine.gpus[(gpu.index + 1) % machine.gpus.size()];
    // Its own cells run meanwhile, and an exclusive GPU admits one process.
    if (&next != &gpu && next.compute_mode == "default") gpu.peer = next.index;
  }
  return machine;
}

}  // namespace repro
