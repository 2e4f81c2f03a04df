#include "worker/interpreted_session.hpp"

#include "interpreter/refusal.hpp"
#include "model/pack.hpp"
#include "system/error.hpp"

namespace repro {
namespace {

[[noreturn]] void skip(const std::string& reason) {
  throw TestSkipped{"not interpreted: " + reason};
}

}  // namespace

interpreter::Device& InterpretedSession::device() {
  if (!device_) device_ = std::make_unique<interpreter::Device>(read_file(blob_path(cell().image)));
  return *device_;
}

// After a fault, the driver answers every call with that fault's error.
std::uint64_t InterpretedSession::upload(std::span<const unsigned char> bytes) {
  require(scoped("allocation"), {device().fault(), 0});
  return device().allocate(bytes);
}

void InterpretedSession::download(std::uint64_t address, std::span<unsigned char> bytes) {
  require(scoped("download"), {device().fault(), 0});
  try {
    device().read(address, bytes);
  } catch (const interpreter::Refusal& refusal) {
    skip(refusal.what());
  }
}

void InterpretedSession::write_symbol(const char* name, const Numbers& values) {
  const std::span bytes(static_cast<const unsigned char*>(values.data), values.bytes());
  if (!device().write_variable(name, bytes)) {
    throw_missing(std::string("variable ") + name + " of that size");
  }
  require(scoped(name), {device().fault(), 0});
}

void InterpretedSession::read_symbol(const char* name, std::span<unsigned char> bytes) {
  try {
    if (!device().read_variable(name, bytes)) {
      throw_missing(std::string("variable ") + name + " of that size");
    }
  } catch (const interpreter::Refusal& refusal) {
    skip(refusal.what());
  }
}

std::optional<std::vector<std::size_t>> InterpretedSession::parameter_sizes(const char* kernel) {
  auto sizes = device().parameter_sizes(kernel);
  if (!sizes) throw_missing(std::string("kernel ") + kernel);
  return sizes;
}

Status InterpretedSession::start(const char* kernel, const Launch& shape,
                                 std::span<Words> parameters) {
  Words values;
  for (const Words& words : parameters) values.insert(values.end(), words.begin(), words.end());
  const auto& [grid, block, shared] = shape;
  try {
    return {device().launch(kernel, {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared},
                            values),
            0};
  } catch (const interpreter::Refusal& refusal) {
    skip(refusal.what());
  }
}

Status InterpretedSession::call(const char* /*function*/, Arguments /*arguments*/,
                                Invoker /*invoke*/) {
  throw Error("only a `runtime` or `host` repro can call functions");
}

Text InterpretedSession::under_tool(const std::string& tool, const char* /*body*/,
                                    const std::vector<std::string>& /*arguments*/) {
  skip(tool + " needs a GPU");
}

}  // namespace repro
