#include "worker/checking_session.hpp"

#include <unistd.h>

#include <cstdio>

#include "model/pack.hpp"
#include "system/error.hpp"
#include "system/pattern.hpp"
#include "worker/numbers.hpp"
#include "worker/protocol.hpp"

namespace repro {
namespace {

std::string status_text(int code) {
  return code == 0 ? "success" : "error " + std::to_string(code);
}

}  // namespace

CheckingSession::CheckingSession(const Cell& cell, Reporter reporter)
    : cell_(&cell), report_(std::move(reporter)), printed_from_(size_of(STDOUT_FILENO)) {}

void CheckingSession::throw_missing(const std::string& what) {
  throw Error("repro.cu has no extern \"C\" " + what);
}

// An argument of the wrong size would reach the kernel as garbage, and look like a compiler's bug.
void CheckingSession::check_parameters(const char* kernel, const std::vector<std::size_t>& sizes,
                                       Arguments arguments) {
  for (std::size_t index = 0; index <= arguments.size(); ++index) {
    const std::size_t size = index < sizes.size() ? sizes[index] : 0;
    const std::size_t given = index < arguments.size() ? arguments[index].type.size : 0;
    if (size != given) {
      throw Error("parameter " + std::to_string(index + 1) + " of " + kernel + " has " +
                  std::to_string(size) + " bytes, and the test gives " + std::to_string(given));
    }
  }
}

Allocation CheckingSession::allocate(Memory memory, const Numbers& values) {
  Storage& buffer = buffers_.emplace_back(values.type, std::vector(values.bytes(), poison));
  if (values.data != nullptr) std::memcpy(buffer.host.data(), values.data, values.bytes());
  if (memory == Memory::host) {
    return {buffers_.size() - 1, reinterpret_cast<std::uintptr_t>(buffer.host.data())};
  }
  buffer.device = upload(buffer.host);
  return {buffers_.size() - 1, buffer.device};
}

Status CheckingSession::launch(const char* kernel, const Launch& shape, Arguments arguments) {
  if (const auto sizes = parameter_sizes(kernel)) check_parameters(kernel, *sizes, arguments);
  std::vector<Words> parameters;
  for (const Argument& argument : arguments) parameters.push_back({argument.bits});
  return start(kernel, shape, parameters);
}

Text CheckingSession::printed() {
  static_cast<void>(std::fflush(nullptr));
  return {read_captured(STDOUT_FILENO, printed_from_), 0};
}

Text CheckingSession::listing() {
  if (cell_->kind != Kind::compile) throw Error("only a `compile` repro has a listing");
  return {read_file(blob_path(cell_->image)), 0};
}

Failure CheckingSession::status_failure(const std::string& name, Status got, int want) const {
  return {name, status_text(got.code), status_text(want), ""};
}

void CheckingSession::require(const std::string& name, Status status) {
  if (status.code == 0) return;
  report_(status_failure(name, status, 0));
  throw TestEnded{};
}

void CheckingSession::conclude(const std::optional<Failure>& failure) {
  ++checks_;
  if (failure) report_(*failure);
}

void CheckingSession::check_values(const std::string& name, const Allocation& buffer,
                                   std::size_t count, const void* want, double tolerance) {
  Storage& storage = buffers_.at(buffer.index);
  if (count * storage.type.size != storage.host.size()) {
    throw Error("the test wants " + std::to_string(count) + " values of " + name +
                ", which holds " + std::to_string(storage.host.size() / storage.type.size));
  }
  if (storage.device != 0) download(storage.device, storage.host);
  auto failure =
      compare({storage.type, count, storage.host.data()}, {storage.type, count, want}, tolerance);
  if (failure) failure->check = name;
  conclude(failure);
}

void CheckingSession::check_status(const std::string& name, Status got, int want) {
  conclude(got.code == want ? std::nullopt : std::optional(status_failure(name, got, want)));
}

void CheckingSession::check_text(const std::string& name, const Text& text,
                                 const std::string& pattern, bool wanted) {
  const auto match = Pattern(pattern).find_in(text.content);
  if (match.has_value() == wanted) {
    conclude(std::nullopt);
    return;
  }
  const std::string got =
      match ? match->substr(0, std::min<std::size_t>(match->find('\n'), 200)) : "no match";
  conclude(Failure{name, got, (wanted ? "a match of " : "no match of ") + pattern,
                   tail_of(text.content)});
}

}  // namespace repro
