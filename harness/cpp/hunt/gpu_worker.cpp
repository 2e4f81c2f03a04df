#include "gpu_worker.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "gpu/probe.hpp"
#include "gpu/variables.hpp"

namespace hunt {

void GpuWorker::start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) repro::throw_errno("pipe");
  const repro::Descriptor reading(ends[0], "pipe");
  feed_ = repro::Descriptor(ends[1], "the worker's pipe");
  child_ = std::make_unique<repro::Child>(
      std::vector<std::string>{repro::own_program(), "worker"}, repro::pinned_variables(), "",
      [&] { return dup2(reading.number(), STDIN_FILENO) >= 0; });
}

std::optional<std::string> GpuWorker::ask(const std::string& line) {
  if (!child_) start();
  feed_.write(line + '\n');
  const auto deadline = repro::Clock::now() + repro::driver_deadline();
  auto answer = child_->read_line(deadline);
  if (!answer) {
    exit_ = child_->finish(deadline);
    retire();
  }
  return answer;
}

}  // namespace hunt
