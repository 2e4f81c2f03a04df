#include "system/confinement.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "system/process.hpp"

namespace repro {
namespace {

// Landlock is newer than the headers that the harness is built with. These numbers are the same
// on every processor.
namespace landlock {
constexpr long create_ruleset = 444;
constexpr long add_rule = 445;
constexpr long restrict_self = 446;
constexpr unsigned ask_version = 1;
constexpr int path_beneath = 1;

constexpr std::uint64_t write_file = 1U << 1U;
constexpr std::uint64_t remove_and_make = 0x1ff0;  // Each of nine bits is for one kind of file.
constexpr std::uint64_t refer = 1U << 13U;
constexpr std::uint64_t truncate = 1U << 14U;
constexpr std::uint64_t scope_signals = 1U << 1U;
constexpr long abi_with_refer = 2;
constexpr long abi_with_truncate = 3;
constexpr long abi_with_scopes = 6;

struct Ruleset {
  std::uint64_t files, network, scopes;
};

struct [[gnu::packed]] Rule {
  std::uint64_t allowed;
  std::int32_t beneath;
};
}  // namespace landlock

/// The harmless ones, and the GPU's on a PC, a Jetson and WSL.
std::vector<fs::path> devices() {
  constexpr std::array starts{"null",   "zero",  "full",  "random", "urandom", "nvidia",
                              "nvhost", "nvgpu", "nvmap", "dri",    "dxg"};
  std::vector<fs::path> found;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator("/dev", unreadable)) {
    const std::string name = entry.path().filename();
    if (std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); })) {
      found.push_back(entry.path());
    }
  }
  return found;
}

/// Users keep files in /dev/shm too, so it is open only where an MPS server is reached through it.
std::vector<fs::path> with_folders_of_mps(std::vector<fs::path> folders) {
  const std::string given = environment("CUDA_MPS_PIPE_DIRECTORY");
  const fs::path pipes = given.empty() ? "/tmp/nvidia-mps" : given;
  std::error_code absent;
  if (fs::is_socket(pipes / "control", absent)) folders.insert(folders.end(), {pipes, "/dev/shm"});
  return folders;
}

Descriptor landlock_ruleset(long abi, const std::vector<fs::path>& folders) {
  std::uint64_t writing = landlock::write_file;
  if (abi >= landlock::abi_with_truncate) writing |= landlock::truncate;
  std::uint64_t changing = writing | landlock::remove_and_make;
  if (abi >= landlock::abi_with_refer) changing |= landlock::refer;
  const landlock::Ruleset handled{changing, 0,
                                  abi >= landlock::abi_with_scopes ? landlock::scope_signals : 0};
  Descriptor ruleset(
      static_cast<int>(syscall(landlock::create_ruleset, &handled, sizeof handled, 0)), "Landlock");
  const auto allow = [&](const fs::path& path, std::uint64_t access) {
    const Descriptor place(open(path.c_str(), O_PATH | O_CLOEXEC), path);
    const landlock::Rule rule{access, place.number()};
    if (syscall(landlock::add_rule, ruleset.number(), landlock::path_beneath, &rule, 0) != 0) {
      throw_errno("Landlock's rule for " + path.string());
    }
  };
  for (const fs::path& folder : folders) allow(folder, changing);
  for (const fs::path& device : devices()) allow(device, writing);
  allow("/proc", writing);  // The driver does not start unless it can name its threads there.
  return ruleset;
}

/// What Landlock overlooks before Linux 6.2: `truncate`, and O_TRUNC on a file opened for reading.
bool forbid_truncating() noexcept {
#ifdef SYS_open
  constexpr unsigned old_open = SYS_open;
#else
  constexpr unsigned old_open = SYS_openat;
#endif
  constexpr unsigned load = BPF_LD | BPF_W | BPF_ABS;
  constexpr unsigned if_equal = BPF_JMP | BPF_JEQ | BPF_K;
  std::array<sock_filter, 11> steps{{
      BPF_STMT(load, offsetof(seccomp_data, nr)),
      BPF_JUMP(if_equal, SYS_truncate, 7, 0),
      BPF_JUMP(if_equal, SYS_openat, 0, 2),
      BPF_STMT(load, offsetof(seccomp_data, args[2])),
      BPF_STMT(BPF_JMP | BPF_JA, 2),
      BPF_JUMP(if_equal, old_open, 0, 4),
      BPF_STMT(load, offsetof(seccomp_data, args[1])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, O_ACCMODE | O_TRUNC),
      BPF_JUMP(if_equal, O_RDONLY | O_TRUNC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{steps.size(), steps.data()};
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/// Empty where it is not installed, or may not make namespaces.
std::vector<std::string> bubblewrap_prefix(const std::vector<fs::path>& folders) {
  // Root would keep the right to mount everything writable again.
  std::vector<std::string> words{"bwrap", "--cap-drop", "ALL",    "--ro-bind", "/",    "/",
                                 "--dev", "/dev",       "--bind", "/proc",     "/proc"};
  for (const fs::path& device : devices())
    words.insert(words.end(), {"--dev-bind", device, device});
  words.insert(words.end(), {"--ro-bind-try", "/dev/shm", "/dev/shm"});
  for (const fs::path& folder : folders) {
    words.insert(words.end(), {"--bind", fs::canonical(folder), fs::canonical(folder)});
  }
  words.emplace_back("--");
  std::vector<std::string> trial = words;
  trial.emplace_back("true");
  const Exit exit = Child(trial, {}).finish(Clock::now() + std::chrono::minutes(1));
  return exit.shell_status() == 0 ? words : std::vector<std::string>{};
}

}  // namespace

Confinement::Confinement(const std::vector<fs::path>& folders)
    : landlock_abi_(syscall(landlock::create_ruleset, nullptr, 0, landlock::ask_version)) {
  if (landlock_abi_ > 0) {
    ruleset_ = landlock_ruleset(landlock_abi_, with_folders_of_mps(folders));
  } else {
    bubblewrap_ = bubblewrap_prefix(with_folders_of_mps(folders));
  }
}

std::vector<std::string> Confinement::wrap(const std::vector<std::string>& command) const {
  std::vector<std::string> words = bubblewrap_;
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

bool Confinement::enter() const noexcept {
  if (ruleset_.number() < 0) return true;
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(landlock::restrict_self, ruleset_.number(), 0) == 0 &&
         (landlock_abi_ >= landlock::abi_with_truncate || forbid_truncating());
}

std::string confinement_warning() {
  if (Confinement({}).holds()) return {};
  return "warning: this machine has neither Landlock nor a working bubblewrap, so programs run "
         "unconfined\n";
}

void exec_confined(const std::vector<std::string>& command) {
  const Confinement confinement({fs::current_path()});
  std::vector<std::string> words = confinement.wrap(command);
  if (confinement.enter()) execvp(words.front().c_str(), pointers_to(words).data());
  throw_errno(words.front());
}

}  // namespace repro
