// The CUDA_* variables that decide what a process is given to run on, and how.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/types.hpp"
#include "system/process.hpp"

namespace repro {

/// Every switch that decides who compiles, so that the user's own cannot change a route.
const Variables& pinned_variables();

/// This process's settings that those replace, such as CUDA_DISABLE_PTX_JIT=1.
std::vector<std::string> overridden_settings();

/// The entries of CUDA_VISIBLE_DEVICES, if that is set.
std::optional<std::vector<std::string>> visible_devices();

/// The pinned ones, and that which leaves this GPU alone visible.
Variables variables_on(const GpuInfo* gpu);

/// `scratch` is made if the cell's own variables name such a folder.
Variables variables_for(const Cell& cell, const GpuInfo* gpu,
                        std::optional<ScratchFolder>& scratch);

}  // namespace repro
