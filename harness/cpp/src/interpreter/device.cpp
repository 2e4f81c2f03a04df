#include "interpreter/device.hpp"

#include "interpreter/code.hpp"
#include "interpreter/forms.hpp"
#include "interpreter/grid.hpp"
#include "interpreter/refusal.hpp"
#include "interpreter/warp.hpp"

namespace repro::interpreter {
namespace {

constexpr u64 first_buffer = 0x7e80'0000'0000;
constexpr u64 buffer_gap = 1 << 24;  // So that running off one does not land in the next.
constexpr u32 default_stack_bytes = 1024;
constexpr u32 most_shared_bytes = 48 << 10;
constexpr u32 registers_of_block = 1 << 16;

/// Where the driver puts things in constant bank 0. The rest of it is unknown.
struct DriverConstants {
  u32 block, grid, shared_window, local_window, constant_window, stack, descriptor;
};

constexpr u32 nowhere = ~0U;

DriverConstants driver_constants(int capability) {
  if (capability >= 100) return {0x360, 0x370, nowhere, 0x2f8, 0x120, 0x37c, 0x358};
  if (capability >= 90) return {0x0, 0xc, nowhere, 0x20, 0xd0, 0x28, 0x208};
  return {0x0, 0xc, 0x18, 0x20, 0x50, 0x28, capability >= 80 ? 0x118 : nowhere};
}

Bytes first_bank(int capability, const Kernel& kernel, const Shape& shape,
                 std::span<const u64> arguments) {
  constexpr u32 size = 0x380 + 4096;
  Bytes bank(size, Doubt::constant);
  const auto put = [&bank](u32 offset, unsigned bytes, u64 number) {
    if (bank.holds(offset, bytes)) bank.store_number(offset, bytes, number);
  };
  const DriverConstants at = driver_constants(capability);
  for (u32 axis = 0; axis < 3; ++axis) {
    put(at.block + 4 * axis, 4, shape.block.at(axis));
    put(at.grid + 4 * axis, 4, shape.grid.at(axis));
  }
  put(at.shared_window, 8, shared_window);
  put(at.local_window, 8, local_window);
  put(at.constant_window, 8, constant_window);
  put(at.stack, 4, stack_top);
  put(at.descriptor, 8, 0);
  std::size_t next = 0;
  for (const Parameter& parameter : kernel.parameters) {
    for (u32 done = 0; done < parameter.size && next < arguments.size(); done += 8) {
      put(parameter.offset + done, std::min(parameter.size - done, 8U), arguments[next++]);
    }
  }
  return bank;
}

bool is_possible(const Shape& shape) {
  const auto fits = [](const std::array<u32, 3>& extent, const std::array<u32, 3>& most) {
    return std::ranges::equal(extent, most, [](u32 size, u32 limit) { return size - 1 < limit; });
  };
  return fits(shape.grid, {0x7fffffff, 65535, 65535}) && fits(shape.block, {1024, 1024, 64}) &&
         volume_of(shape.block) <= 1024;
}

// From sm_90 on a block's first KiB is the driver's, and counts in the kernel's own size.
u32 shared_bytes_of(int capability, const Kernel& kernel, const Shape& shape) {
  const u32 reserved = capability >= 90 ? 1024 : 0;
  const u64 total = u64{std::max(kernel.shared_bytes, reserved)} + shape.shared_bytes;
  if (total > reserved + most_shared_bytes)
    throw Refusal("the launch may need too much shared memory");
  return total;
}

void require_ordinary(const Kernel& kernel, const Shape& shape) {
  if (!kernel.needs.empty()) throw Refusal("the kernel has " + kernel.needs);
  const auto rounded_up = [](u64 number, u64 unit) { return (number + unit - 1) / unit * unit; };
  const u64 threads = volume_of(shape.block);
  if (threads > kernel.most_threads ||
      rounded_up(threads, 4 * u64{warp_size}) * rounded_up(kernel.registers, 8) >
          registers_of_block) {
    throw Refusal("the block may be too large for the kernel");
  }
  if (kernel.stack_bytes > (64U << 10)) throw Refusal("the kernel's stack may be too large");
}

int status_of(Grid& grid) {
  try {
    run_grid(grid);
    return 0;
  } catch (const Fault& fault) {
    return fault.code;
  }
}

/// Runs the grid, and again from the same memory with each liberty taken that could matter.
int run_with_liberties(Grid& grid) {
  const Grid start = grid;
  const GlobalMemory before = *grid.memory;
  const int status = status_of(grid);
  const auto rerun = [&](Liberties liberties, Doubt doubt) {
    GlobalMemory memory = before;
    Grid other = start;
    other.memory = &memory;
    other.liberties = liberties;
    if (status_of(other) != status) refuse_doubt(doubt, "a fault");
    doubt_differences(*grid.memory, memory, doubt);
  };
  if (volume_of(grid.shape.grid) > 1 || volume_of(grid.shape.block) > 1) {
    rerun({.reverse_order = true}, Doubt::thread_order);
  }
  if (grid.estimated) rerun({.estimate_high = true}, Doubt::approximation);
  return status;
}

}  // namespace

struct Device::State {
  Program program;
  Code code;
  u64 steps_left;
  u64 next_buffer = first_buffer;
  int fault = 0;

  State(const std::string& text, Vetting vet, u64 steps)
      : program(read_program(text)), code(program, vet), steps_left(steps) {}
};

Device::Device(const std::string& program) : Device(program, require_probe, usual_steps) {}

Device::Device(const std::string& program, Vetting vet, u64 steps)
    : state_(std::make_unique<State>(program, vet, steps)) {}

Device::~Device() = default;

int Device::fault() const { return state_->fault; }

u64 Device::allocate(std::span<const u8> content) {
  const u64 address = state_->next_buffer;
  state_->next_buffer += (content.size() / buffer_gap + 2) * buffer_gap;
  state_->program.memory[address] = Bytes(content);
  return address;
}

void Device::release(u64 address) { state_->program.memory.erase(address); }

void Device::read(u64 address, std::span<u8> into) const {
  const Bytes& buffer = state_->program.memory.at(address);
  const Doubt doubt = std::ranges::max(buffer.doubts);
  if (doubt != Doubt::none) refuse_doubt(doubt, "a result");
  std::ranges::copy(std::span(buffer.data).first(into.size()), into.begin());
}

bool Device::write_variable(const std::string& name, std::span<const u8> content) {
  Program& program = state_->program;
  const auto found = program.variables.find(name);
  if (found == program.variables.end() || found->second.size < content.size()) return false;
  const auto [bank, address, size] = found->second;
  const Place place =
      bank == 0 ? find_global(program.memory, address, size) : Place{&program.banks[bank], address};
  if (place.bytes == nullptr || !place.bytes->holds(place.offset, size)) return false;
  for (std::size_t at = 0; at < content.size(); ++at) {
    place.bytes->store_number(place.offset + at, 1, content[at]);
  }
  return true;
}

bool Device::read_variable(const std::string& name, std::span<u8> into) const {
  Program& program = state_->program;
  const auto found = program.variables.find(name);
  if (found == program.variables.end() || found->second.bank != 0) return false;
  const Place place = find_global(program.memory, found->second.address, into.size());
  if (place.bytes == nullptr || !place.bytes->holds(place.offset, into.size())) return false;
  const auto doubts = std::span(place.bytes->doubts).subspan(place.offset, into.size());
  const Doubt doubt = std::ranges::max(doubts);
  if (doubt != Doubt::none) refuse_doubt(doubt, "a result");
  std::ranges::copy(std::span(place.bytes->data).subspan(place.offset, into.size()), into.begin());
  return true;
}

std::optional<std::vector<std::size_t>> Device::parameter_sizes(const std::string& kernel) const {
  const auto found = state_->program.kernels.find(kernel);
  if (found == state_->program.kernels.end()) return std::nullopt;
  std::vector<std::size_t> sizes;
  for (const Parameter& parameter : found->second.parameters) sizes.push_back(parameter.size);
  return sizes;
}

int Device::launch(const std::string& name, const Shape& shape, std::span<const u64> arguments) {
  if (state_->fault != 0) return state_->fault;
  if (!is_possible(shape)) return invalid_value;
  Program& program = state_->program;
  Kernel& kernel = program.kernels.at(name);
  require_ordinary(kernel, shape);
  Bytes parameters = first_bank(program.capability, kernel, shape, arguments);
  Grid grid{.code = &state_->code,
            .entry = kernel.entry,
            .shape = shape,
            .shared_bytes = shared_bytes_of(program.capability, kernel, shape),
            .stack_bytes = std::max(kernel.stack_bytes, default_stack_bytes),
            .banks = {&parameters},
            .memory = &program.memory,
            .liberties = {},
            .steps_left = state_->steps_left};
  for (Banks* banks : {&program.banks, &kernel.banks}) {
    for (auto& [number, bank] : *banks) grid.banks.at(number) = &bank;
  }
  state_->fault = run_with_liberties(grid);
  state_->steps_left = grid.steps_left;
  return state_->fault;
}

}  // namespace repro::interpreter
