// Descriptors, whole files and scratch folders.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace repro {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const std::string& what);

class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of a system call, and throws an Error about `what` if that failed.
  Descriptor(int number, const std::string& what);
  Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    std::swap(what_, other.what_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  static Descriptor in_memory(std::string_view content = {});
  static Descriptor create(const fs::path& path);

  [[nodiscard]] int number() const { return number_; }
  void write(std::string_view content) const;

 private:
  int number_ = -1;
  std::string what_;
};

/// A file from `offset` on; of a long one, the start and the end.
std::string read_captured(int descriptor, std::size_t offset = 0);
/// The last MiB.
std::string read_end(int descriptor);
std::size_t size_of(int descriptor);
std::string read_all(int descriptor, const std::string& what);
std::string read_file(const fs::path& path);
std::string environment(const char* name);
fs::path own_program();

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace repro
