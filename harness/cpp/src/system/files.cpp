#include "system/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "system/error.hpp"

namespace repro {
namespace {

constexpr std::size_t captured_limit = std::size_t{1} << 20;
constexpr std::size_t file_limit = std::size_t{2} << 30;

std::string read_at(int descriptor, std::size_t offset, std::size_t count) {
  std::string content(count, '\0');
  const auto got = pread(descriptor, content.data(), count, static_cast<off_t>(offset));
  content.resize(got < 0 ? 0 : static_cast<std::size_t>(got));
  return content;
}

}  // namespace

void throw_errno(const std::string& what) {
  throw Error(what + ": " + std::generic_category().message(errno));
}

Descriptor::Descriptor(int number, const std::string& what) : number_(number), what_(what) {
  if (number < 0) throw_errno(what);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::in_memory(std::string_view content) {
  Descriptor file(memfd_create("cuda-repros", MFD_CLOEXEC), "a file in memory");
  file.write(content);
  return file;
}

Descriptor Descriptor::create(const fs::path& path) {
  return {open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), path};
}

void Descriptor::write(std::string_view content) const {
  while (!content.empty()) {
    const auto written = ::write(number_, content.data(), content.size());
    if (written < 0 && errno != EINTR) throw_errno(what_);
    if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::size_t size_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
}

std::string read_captured(int descriptor, std::size_t offset) {
  const std::size_t end = std::max(size_of(descriptor), offset);
  if (end - offset <= captured_limit) return read_at(descriptor, offset, end - offset);
  const std::size_t half = captured_limit / 2;
  return read_at(descriptor, offset, half) + "\n[...]\n" + read_at(descriptor, end - half, half);
}

std::string read_end(int descriptor) {
  const std::size_t size = size_of(descriptor);
  return read_captured(descriptor, size - std::min(size, captured_limit));
}

std::string read_file(const fs::path& path) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC), path).number(), path);
}

std::string read_all(int descriptor, const std::string& what) {
  const std::size_t size = size_of(descriptor);
  if (size > file_limit) throw Error(what + ": larger than the limit of 2 GiB");
  std::string content;
  content.reserve(size);
  std::array<char, 1 << 16> chunk;  // NOLINT(*-member-init): filled by read
  while (const auto got = read(descriptor, chunk.data(), chunk.size())) {
    if (got < 0 && errno != EINTR) throw_errno(what);
    if (got > 0) content.append(chunk.data(), static_cast<std::size_t>(got));
  }
  return content;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path own_program() {
  static const fs::path program = fs::read_symlink("/proc/self/exe");
  return program;
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::absolute(fs::temp_directory_path()) / "cuda-repros-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_errno(pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace repro
