// What driver and GPUs this machine has.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "model/types.hpp"
#include "system/files.hpp"

namespace repro {

/// Asks a child process, so that a driver that hangs or crashes is an answer too.
Machine probe_machine();
/// The child's side of that.
void report_machine();
/// Asks the driver in this process.
GpuInfo describe_gpu(int index);

/// How long the driver may take to start: CUDA_REPROS_DRIVER_DEADLINE seconds, or 60.
std::chrono::seconds driver_deadline();
/// A path under /dev, /proc or /sys; below CUDA_REPROS_SYSROOT if that is set.
fs::path system_path(const char* absolute);
/// Whether GPUs come through Windows, with no kernel module and no PCI device here.
bool is_wsl();
/// Empty if the file cannot be read.
std::string first_line(const fs::path& file);

constexpr const char* pci_class_gpu = "0x03";
constexpr const char* pci_class_switch = "0x0680";
/// The folders in /sys of NVIDIA's devices whose class starts so, in order of address.
std::vector<fs::path> nvidia_pci_devices(const char* pci_class);

}  // namespace repro
