// Whatever executes an image: a worker on a GPU, or a process of its own.
#pragma once

#include <functional>
#include <span>

#include "gpu/tools.hpp"
#include "run/ledger.hpp"

namespace repro {

class Executor {
 public:
  using Sink = std::function<void(const Unit&, const Observation&)>;

  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Observes the first of the units under the tool, if any, and as many more as it can.
  /// Returns how many. It is called again for the rest, and from one thread for each batch.
  virtual std::size_t observe(std::span<const Unit> units, const Tool& tool, const Sink& sink) = 0;
};

}  // namespace repro
