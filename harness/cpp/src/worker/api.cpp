#include <dlfcn.h>

#include <map>

#include "model/pack.hpp"
#include "system/error.hpp"
#include "worker/session.hpp"

namespace repro {
namespace {

using Bodies = std::map<std::string, Body>;

Bodies& just_registered() {
  static Bodies bodies;
  return bodies;
}

const Bodies& bodies_in(const std::string& test) {
  static std::map<std::string, Bodies> loaded;
  if (!loaded.contains(test)) {
    if (dlopen(blob_path(test).c_str(), RTLD_NOW) == nullptr) throw Error(dlerror());
    loaded[test] = std::exchange(just_registered(), {});
  }
  return loaded[test];
}

// In an object that several repros share, each name begins with its repro's id and a slash.
Bodies bodies_of(const Cell& cell) {
  const std::string owner = cell.repro + '/';
  Bodies own;
  for (const auto& [name, body] : bodies_in(cell.test)) {
    if (name.starts_with(owner)) own[name.substr(owner.size())] = body;
    if (name.find('/') == std::string::npos) own[name] = body;
  }
  return own;
}

}  // namespace

bool register_body(const char* name, Body body) noexcept {
  return just_registered().emplace(name, body).second;
}

void run_body(const Cell& cell, const std::string& name, bool exactly, Session& session) {
  const Bodies bodies = bodies_of(cell);
  std::string identifier = name;
  std::ranges::replace(identifier, '-', '_');
  const auto body = bodies.size() == 1 && !exactly ? bodies.begin() : bodies.find(identifier);
  if (body == bodies.end()) throw Error("test.cpp has no REPRO(" + identifier + ")");
  Gpu gpu(session);
  body->second(gpu, Build(session));
}

Text Build::listing() const { return session_->listing(); }

Text Gpu::under_sanitizer(const char* body, const std::vector<std::string>& options) {
  return session_->under_tool("compute-sanitizer", body, options);
}

Text Gpu::under_debugger(const char* body, const std::vector<std::string>& commands) {
  return session_->under_tool("cuda-gdb", body, commands);
}

Text Gpu::printed() { return session_->printed(); }

void Gpu::scope(const std::string& label) { session_->set_scope(label); }

Limits Gpu::limits() { return session_->limits(); }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): tests write gpu.skip
void Gpu::skip(const std::string& reason) { throw TestSkipped{reason}; }

void Gpu::check_status(const std::string& name, Status got, int want) {
  session_->check_status(session_->scoped(name), got, want);
}

void Gpu::check_text(const std::string& name, const Text& text, const std::string& pattern,
                     bool wanted) {
  session_->check_text(session_->scoped(name), text, pattern, wanted);
}

void Gpu::check_values(const char* name, const Allocation& buffer, std::size_t count,
                       const void* want, double tolerance) {
  session_->check_values(session_->scoped(name), buffer, count, want, tolerance);
}

Allocation Gpu::allocate(Memory memory, NumberType type, std::size_t count, const void* values) {
  if (count == 0) throw Error("the test made an empty buffer");
  return session_->allocate(memory, {type, count, values});
}

void Gpu::write_symbol(const char* name, NumberType type, std::size_t count, const void* values) {
  session_->write_symbol(name, {type, count, values});
}

Status Gpu::run_kernel(const char* kernel, const Launch& shape,
                       std::initializer_list<Argument> arguments) {
  return session_->launch(kernel, shape, arguments);
}

Status Gpu::run_function(const char* function, std::initializer_list<Argument> arguments,
                         Invoker invoke) {
  return session_->call(function, arguments, invoke);
}

void Gpu::require(const char* name, Status status) {
  session_->require(session_->scoped(name), status);
}

}  // namespace repro
