#include "system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <tuple>

#include "system/error.hpp"

namespace repro {
namespace {

using std::chrono::milliseconds;

// A process stuck inside the driver cannot be killed; after this long it is left behind.
constexpr milliseconds time_to_die{2000};
const std::map<int, std::string> crash_signals{{SIGSEGV, "SIGSEGV"}, {SIGABRT, "SIGABRT"},
                                               {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},
                                               {SIGFPE, "SIGFPE"},   {SIGTRAP, "SIGTRAP"}};

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe");
  return {Descriptor(ends[0], "a pipe"), Descriptor(ends[1], "a pipe")};
}

// The parent's death closes the pipe, and the kernel then kills this whole process group.
// PR_SET_PDEATHSIG alone would spare a program that runs under a tool.
void die_with_pipe(int reading_end) {
  const int inherited = fcntl(reading_end, F_DUPFD, report_descriptor + 1);
  fcntl(inherited, F_SETOWN, -getpid());
  fcntl(inherited, F_SETSIG, SIGKILL);
  fcntl(inherited, F_SETFL, O_ASYNC);
}

std::vector<std::string> environment_with(const Variables& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : variables) entries.push_back((name + '=').append(value));
  return entries;
}

}  // namespace

bool Exit::crashed() const { return !timed_out && crash_signals.contains(signal); }

std::string Exit::describe() const {
  if (timed_out) return "did not answer in time";
  if (crashed()) return "crashed with " + crash_signals.at(signal);
  if (signal != 0) return "was ended from outside, by signal " + std::to_string(signal);
  return "exited with status " + std::to_string(status);
}

std::optional<int> Exit::shell_status() const {
  if (timed_out) return std::nullopt;
  return signal != 0 ? 128 + signal : status;
}

Child::Child(const std::vector<std::string>& command, const Variables& variables,
             const std::string& input, const std::function<bool()>& prepare) {
  auto words = command;
  auto entries = environment_with(variables);
  const auto arguments = pointers_to(words);
  const auto settings = pointers_to(entries);
  const auto input_file = Descriptor::in_memory(input);
  Descriptor writing_end;
  Descriptor watching_end;
  std::tie(report_, writing_end) = make_pipe();
  std::tie(watching_end, lifeline_) = make_pipe();
  const pid_t parent = getpid();

  pid_ = fork();
  if (pid_ < 0) throw Error("cannot start " + command.front() + ": no process could be made");
  if (pid_ > 0) return;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  lseek(input_file.number(), 0, SEEK_SET);
  dup2(input_file.number(), STDIN_FILENO);
  dup2(output_.number(), STDOUT_FILENO);
  dup2(output_.number(), STDERR_FILENO);
  die_with_pipe(watching_end.number());
  const bool ready = getppid() == parent && (!prepare || prepare());
  dup2(writing_end.number(), report_descriptor);
  if (ready) execvpe(arguments.front(), arguments.data(), settings.data());
  const int error = errno;
  std::ignore = write(start_error_.number(), &error, sizeof error);
  _exit(127);
}

std::string Child::failure_to_start() const {
  int error = 0;
  const bool failed = pread(start_error_.number(), &error, sizeof error, 0) > 0;
  return failed ? std::generic_category().message(error) : "";
}

Child::~Child() {
  if (pid_ > 0) finish(Clock::now());
}

std::optional<std::string> Child::read_line(Clock::time_point deadline) {
  for (;;) {
    if (const auto end = unread_.find('\n'); end != std::string::npos) {
      std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      return line;
    }
    // A process that the child started may hold the pipe open after the child's death.
    const bool over = has_ended() || Clock::now() >= deadline;
    pollfd waiting{report_.number(), POLLIN, 0};
    if (poll(&waiting, 1, over ? 0 : 100) > 0) {
      std::array<char, 4096> chunk{};
      const auto got = read(report_.number(), chunk.data(), chunk.size());
      if (got <= 0) return std::nullopt;
      unread_.append(chunk.data(), static_cast<std::size_t>(got));
    } else if (over) {
      return std::nullopt;
    }
  }
}

bool Child::has_ended() const {
  siginfo_t info{};
  // It stays a zombie, so that its number cannot pass to another process before its group is
  // killed.
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

bool Child::ends_by(Clock::time_point deadline) const {
  while (!has_ended()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(milliseconds(1));
  }
  return true;
}

Exit Child::finish(Clock::time_point deadline) {
  const bool in_time = ends_by(deadline);
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  int raw = 0;
  if (ends_by(Clock::now() + time_to_die)) waitpid(pid_, &raw, 0);
  pid_ = -1;
  return {WIFEXITED(raw) ? WEXITSTATUS(raw) : 0, WIFSIGNALED(raw) ? WTERMSIG(raw) : 0, !in_time};
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string shell_quote(const std::string& word) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_-+=:,./@", letter) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace repro
