#include "run/fitness.hpp"

#include <algorithm>

#include "doctor/diagnosis.hpp"

namespace repro {
namespace {

std::string label_of(const GpuInfo& gpu) {
  return "GPU " + std::to_string(gpu.index) + " (" + gpu.target + ')';
}

}  // namespace

Fitness::Fitness(const Pack& pack, const RunOptions& options)
    : options_(&options), for_gpu_(pack.for_gpu) {
  for (const Cell& cell : pack.cells) {
    if (cell.route == "sass" && !cell.image.empty()) sass_runs_on_.insert(cell.runs_on);
  }
}

std::string Fitness::problem_before(const std::vector<Cell>& cells, const Machine& machine,
                                    std::size_t gpus_in_baseline) const {
  const std::size_t wanted = std::max<std::size_t>(options_->expect_gpus, gpus_in_baseline);
  const bool none = machine.gpus.empty() && !options_->no_gpu;
  std::string problem;
  if (machine.hardware && !machine.problem.empty()) {
    problem = "this machine has NVIDIA hardware, and its driver does not work: " + machine.problem;
  } else if (none && (options_->require_gpu || !options_->driver.empty())) {
    problem = "a GPU is required, and this machine has none: " + machine.problem;
  } else if (machine.gpus.size() < wanted) {
    problem = "expected " + std::to_string(wanted) + " GPUs" +
              (wanted == gpus_in_baseline ? " as in the baseline" : "") + ", and found " +
              std::to_string(machine.gpus.size());
  } else if (none && for_gpu_ && std::ranges::any_of(cells, &Cell::needs_gpu)) {
    problem =
        "this pack was built for a GPU, and this machine has none (--interpret, --no-gpu or "
        "CUDA_REPROS_INTERPRET=1 judges it without one): " +
        machine.problem;
  } else {
    return gpu_without_sass(machine);
  }
  return with_diagnosis(problem, examine(machine), static_cast<int>(wanted));
}

// The JIT would run a few cells there, and vouch for a GPU on which most were skipped.
std::string Fitness::gpu_without_sass(const Machine& machine) const {
  for (const GpuInfo& gpu : machine.gpus) {
    const auto runs = [&](const auto& span) {
      return span[0] <= gpu.capability && gpu.capability <= span[1];
    };
    // A matrix may ask for the JIT alone.
    if (!sass_runs_on_.empty() && std::ranges::none_of(sass_runs_on_, runs)) {
      return "the pack holds no SASS for " + label_of(gpu) + "; build it with --arch " +
             gpu.target + " too";
    }
  }
  return {};
}

std::string Fitness::problem_after(const std::vector<Entry>& entries,
                                   const Machine& machine) const {
  const auto ran = [](const Entry& entry) { return entry.result.observation.ran(); };
  std::string problem;
  bool in_doubt = false;
  for (const GpuInfo& gpu : machine.gpus) {
    const auto any_here = [&](auto test) {
      return std::ranges::any_of(
          entries, [&](const Entry& entry) { return entry.gpu == &gpu && test(entry); });
    };
    const bool is_due = options_->require_gpu || any_here([](const Entry&) { return true; });
    const bool executed = any_here(
        [&](const Entry& entry) { return ran(entry) && entry.cell->build.status == "ok"; });
    if (is_due && !executed && !options_->may_skip_all && problem.empty()) {
      problem = "no cell could run on " + label_of(gpu);
    }
    // A cell that passes through the JIT has done all that the doctor's own kernel would.
    in_doubt |=
        any_here([](const Entry& entry) { return entry.result.fails_run; }) ||
        !any_here([](const Entry& entry) {
          return entry.cell->route == "jit" && entry.result.observation.status == Outcome::pass;
        });
  }
  if (problem.empty() && !options_->may_skip_all && std::ranges::none_of(entries, ran)) {
    problem = entries.empty() ? "these cells are interpreted only with --interpret"
                              : "no cell could run, so nothing was tested";
  }
  return machine.gpus.empty() ? problem : with_diagnosis(problem, examine(machine, in_doubt), 0);
}

}  // namespace repro
