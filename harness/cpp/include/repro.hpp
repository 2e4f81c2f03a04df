// The API of a repro's test.cpp. Templates here only erase types, so that each test compiles fast.
#ifndef CUDA_REPROS_REPRO_HPP
#define CUDA_REPROS_REPRO_HPP

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace repro {

template <class T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

struct NumberType {
  enum class Family : std::uint8_t { signed_integer, unsigned_integer, floating };
  Family family;
  std::size_t size;
};

template <Number T>
constexpr NumberType number_type{std::is_floating_point_v<T> ? NumberType::Family::floating
                                 : std::is_signed_v<T>       ? NumberType::Family::signed_integer
                                                             : NumberType::Family::unsigned_integer,
                                 sizeof(T)};

/// Numbers that a test passes in: a braced list, or anything with data() and size().
template <Number T>
struct Values : std::span<const T> {
  Values(std::initializer_list<T> list) : std::span<const T>(list.begin(), list.size()) {}
  template <class Range>
    requires requires(const Range& range) { range.data(); }
  Values(const Range& range) : std::span<const T>(range.data(), range.size()) {}
};

enum class Memory : std::uint8_t { device, host };

struct Allocation {
  std::size_t index;
  std::uint64_t address;
  std::size_t offset = 0;
};

template <Number T>
struct Buffer {
  Allocation allocation;

  /// The same memory from some bytes on, as an argument.
  [[nodiscard]] Buffer offset_bytes(std::size_t bytes) const {
    return {{allocation.index, allocation.address, allocation.offset + bytes}};
  }
};

/// A buffer or a scalar, as the bits that the callee receives.
struct Argument {
  NumberType type;
  std::uint64_t bits = 0;
  const Allocation* buffer = nullptr;

  template <Number T>
  explicit Argument(T value) : type(number_type<T>) {
    std::memcpy(&bits, &value, sizeof value);
  }
  template <Number T>
  explicit Argument(const Buffer<T>& from)
      : type(number_type<std::uint64_t>),
        bits(from.allocation.address + from.allocation.offset),
        buffer(&from.allocation) {}
};

struct Extent {
  unsigned x, y, z;
  Extent(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};

struct Launch {
  Extent grid{};
  Extent block{};
  unsigned shared_bytes = 0;
};

/// The CUDA error number of a try_launch or try_call, for EXPECT_STATUS.
struct [[nodiscard]] Status {
  int code;
  std::size_t step;
};

/// Something that a tool, the compiler or a kernel printed, for EXPECT_MATCH and EXPECT_NO_MATCH.
struct Text {
  std::string content;
  std::size_t step;
};

struct Limits {
  unsigned threads_per_block;
  Extent block;
  Extent grid;
  unsigned multiprocessors;
  bool watchdog;        // A kernel that runs for seconds is ended.
  bool device_launch;   // Kernels may launch kernels.
  bool host_functions;  // Streams may call the host.
};

class Session;

class Gpu {
 public:
  explicit Gpu(Session& session) : session_(&session) {}

  template <Number T>
  Buffer<T> input(Values<T> values) {
    return {allocate(Memory::device, number_type<T>, values.size(), values.data())};
  }
  template <Number T>
  Buffer<T> output(std::size_t count) {
    return {allocate(Memory::device, number_type<T>, count, nullptr)};
  }
  template <Number T>
  Buffer<T> host_input(Values<T> values) {
    return {allocate(Memory::host, number_type<T>, values.size(), values.data())};
  }
  template <Number T>
  Buffer<T> host_output(std::size_t count) {
    return {allocate(Memory::host, number_type<T>, count, nullptr)};
  }

  /// Fills an extern "C" __constant__ or __device__ variable of a `kernel` repro.
  template <Number T>
  void set_symbol(const char* name, Values<T> values) {
    write_symbol(name, number_type<T>, values.size(), values.data());
  }

  /// Runs a kernel to its end. An error fails the test and ends it.
  template <class... Args>
  void launch(const char* kernel, const Launch& shape, const Args&... args) {
    require(kernel, try_launch(kernel, shape, args...));
  }
  template <class... Args>
  Status try_launch(const char* kernel, const Launch& shape, const Args&... args) {
    return run_kernel(kernel, shape, {Argument(args)...});
  }

  /// Calls an entry point of a `runtime` or `host` repro, then waits for the GPU.
  template <class... Args>
  void call(const char* function, const Args&... args) {
    require(function, try_call(function, args...));
  }
  template <class... Args>
  Status try_call(const char* function, const Args&... args) {
    const auto invoke = [](void* entry, const Argument* given) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        using Entry = int (*)(Passed<Args>...);
        return reinterpret_cast<Entry>(entry)(unpack<Passed<Args>>(given[I])...);
      }(std::index_sequence_for<Args...>{});
    };
    return run_function(function, {Argument(args)...}, invoke);
  }

  /// Runs the REPRO named `body` under the shape's tool, and returns what the tool printed.
  Text under_sanitizer(const char* body, const std::vector<std::string>& options = {});
  Text under_debugger(const char* body, const std::vector<std::string>& commands);

  /// What the repro has written to standard output and error so far.
  Text printed();

  /// Prefixes the names of the checks that follow.
  void scope(const std::string& label);
  Limits limits();
  /// Ends the test as `skipped`, for a feature that this machine lacks.
  [[noreturn]] void skip(const std::string& reason);

  template <Number T>
  void holds(const char* name, const Buffer<T>& buffer, double tolerance,
             std::type_identity_t<Values<T>> want) {
    check_values(name, buffer.allocation, want.size(), want.data(), tolerance);
  }
  void check_status(const std::string& name, Status got, int want);
  void check_text(const std::string& name, const Text& text, const std::string& pattern,
                  bool wanted);

 private:
  template <class T>
  using Passed = std::conditional_t<Number<T>, T, void*>;
  using Invoker = int (*)(void* entry, const Argument* arguments);

  template <class T>
  static T unpack(const Argument& argument) {
    T value;
    std::memcpy(static_cast<void*>(&value), &argument.bits, sizeof(T));
    return value;
  }

  Allocation allocate(Memory memory, NumberType type, std::size_t count, const void* values);
  void write_symbol(const char* name, NumberType type, std::size_t count, const void* values);
  Status run_kernel(const char* kernel, const Launch& shape,
                    std::initializer_list<Argument> arguments);
  Status run_function(const char* function, std::initializer_list<Argument> arguments,
                      Invoker invoke);
  void require(const char* name, Status status);
  void check_values(const char* name, const Allocation& buffer, std::size_t count, const void* want,
                    double tolerance);

  Session* session_;
};

class Build {
 public:
  explicit Build(Session& session) : session_(&session) {}
  /// The symbols or PTX that repro.toml's `listing` asks for.
  [[nodiscard]] Text listing() const;

 private:
  Session* session_;
};

using Body = void (*)(Gpu&, const Build&);
bool register_body(const char* name, Body body) noexcept;
void count_assertion() noexcept;

}  // namespace repro
#pragma GCC visibility pop

// Set anew for each test.cpp of those that are compiled together.
#define REPRO_OWNER ""

#define REPRO(name)                                                                               \
  static void repro_##name(::repro::Gpu&, const ::repro::Build&);                                 \
  static const bool registered_##name = ::repro::register_body(REPRO_OWNER #name, &repro_##name); \
  static void repro_##name([[maybe_unused]] ::repro::Gpu& gpu,                                    \
                           [[maybe_unused]] const ::repro::Build& build)

// GoogleTest tells no one of an assertion that passes, but each begins with this macro.
#undef GTEST_AMBIGUOUS_ELSE_BLOCKER_
#define GTEST_AMBIGUOUS_ELSE_BLOCKER_    \
  switch (::repro::count_assertion(); 0) \
  case 0:                                \
  default:

// Like GoogleTest's assertions, a check may be followed by `<< "a remark"`.
#define REPRO_CHECK(check) check, ::testing::Message()

/// The buffer holds exactly these values. Floats compare by their bits, and any NaN equals any
/// other.
#define EXPECT_HOLDS(buffer, ...) REPRO_CHECK(gpu.holds(#buffer, buffer, 0.0, __VA_ARGS__))
/// Each value is within an absolute tolerance.
#define EXPECT_HOLDS_NEAR(buffer, tolerance, ...) \
  REPRO_CHECK(gpu.holds(#buffer, buffer, tolerance, __VA_ARGS__))
/// EXPECT_STATUS("zero blocks", gpu.try_call("start", 0), 9)
#define EXPECT_STATUS(name, ...) REPRO_CHECK(gpu.check_status(name, __VA_ARGS__))
/// Patterns are POSIX extended regular expressions, searched in the whole text: `.` crosses lines.
#define EXPECT_MATCH(name, text, pattern) REPRO_CHECK(gpu.check_text(name, text, pattern, true))
#define EXPECT_NO_MATCH(name, text, pattern) REPRO_CHECK(gpu.check_text(name, text, pattern, false))

#endif
