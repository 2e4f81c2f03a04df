// A session that runs a cell, on a GPU or in the interpreter: its buffers and its checks.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/types.hpp"
#include "worker/session.hpp"

namespace repro {

struct Replay;

using Words = std::vector<std::uint64_t>;  // Of one parameter.

class CheckingSession : public Session {
 public:
  using Reporter = std::function<void(const Failure&)>;

  CheckingSession(const Cell& cell, Reporter reporter);

  [[nodiscard]] int checks() const { return checks_; }

  Allocation allocate(Memory memory, const Numbers& values) final;
  Status launch(const char* kernel, const Launch& shape, Arguments arguments) final;
  Text printed() final;
  Text listing() final;

  void require(const std::string& name, Status status) final;
  void check_values(const std::string& name, const Allocation& buffer, std::size_t count,
                    const void* want, double tolerance) final;
  void check_status(const std::string& name, Status got, int want) final;
  void check_text(const std::string& name, const Text& text, const std::string& pattern,
                  bool wanted) final;

  /// In place of a test's body.
  void repeat(const Replay& replay);

 protected:
  /// Nothing where they cannot be asked for.
  virtual std::optional<std::vector<std::size_t>> parameter_sizes(const char* kernel) = 0;
  virtual Status start(const char* kernel, const Launch& shape, std::span<Words> parameters) = 0;
  virtual void read_symbol(const char* name, std::span<unsigned char> bytes) = 0;
  /// Returns the address of a new buffer on the device.
  virtual std::uint64_t upload(std::span<const unsigned char> bytes) = 0;
  virtual void download(std::uint64_t address, std::span<unsigned char> bytes) = 0;
  [[nodiscard]] virtual Failure status_failure(const std::string& name, Status got, int want) const;

  [[nodiscard]] const Cell& cell() const { return *cell_; }
  void report(const Failure& failure) const { report_(failure); }
  void count_checks(int made_elsewhere) { checks_ += made_elsewhere; }

  [[noreturn]] static void throw_missing(const std::string& what);

 private:
  static void check_parameters(const char* kernel, const std::vector<std::size_t>& sizes,
                               Arguments arguments);

  struct Storage {
    NumberType type;
    std::vector<unsigned char> host;
    std::uint64_t device = 0;
  };

  void conclude(const std::optional<Failure>& failure);

  const Cell* cell_;
  Reporter report_;
  std::size_t printed_from_;
  int checks_ = 0;
  std::vector<Storage> buffers_;
};

}  // namespace repro
