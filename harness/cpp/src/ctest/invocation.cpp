#include "ctest/invocation.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>

#include "memory/store.hpp"
#include "model/pack.hpp"
#include "system/pattern.hpp"

namespace repro {
namespace {

using Words = std::vector<std::string>;

fs::path about_parent(const char* file) {
  return fs::path("/proc") / std::to_string(getppid()) / file;
}

Words command_line() {
  Words words;
  std::ifstream text(about_parent("cmdline"));
  for (std::string word; std::getline(text, word, '\0');) words.push_back(word);
  return words;
}

// The values of an option, given as `-R x`, `-R=x` or `-Rx`; of a switch, anything.
Words values_of(const Words& words, const Words& spellings) {
  Words values;
  for (std::size_t at = 1; at < words.size(); ++at) {
    for (const std::string& name : spellings) {
      const std::string& word = words[at];
      if (word == name) {
        values.push_back(at + 1 < words.size() ? words[at + 1] : "");
      } else if (word.starts_with(name + '=')) {
        values.push_back(word.substr(name.size() + 1));
      } else if (name.size() == 2 && word.starts_with(name) && !word.starts_with("-LE")) {
        values.push_back(word.substr(2));
      }
    }
  }
  return values;
}

// CTest wants each pattern to match one of a test's labels.
bool all_match(const Words& patterns, const Words& names) {
  return std::ranges::all_of(patterns, [&](const std::string& source) {
    const Pattern pattern(source);
    return std::ranges::any_of(names,
                               [&](const auto& name) { return pattern.find_in(name).has_value(); });
  });
}

// Tells this parent from an earlier one with its process id.
std::string parents_start_time() {
  std::string status;
  std::getline(std::ifstream(about_parent("stat")), status);
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string field;
  for (int skipped = 0; skipped < 20; ++skipped) fields >> field;
  return field;
}

}  // namespace

bool ctest_only_lists() {
  return !values_of(command_line(), {"-N", "--show-only", "--print-labels"}).empty();
}

bool ctest_reruns_failed() { return !values_of(command_line(), {"--rerun-failed"}).empty(); }

std::vector<std::string> selected_repros(const std::map<std::string, About>& repros) {
  const Words words = command_line();
  const Words presets = values_of(words, {"--preset"});
  const Words other_filters{"--rerun-failed",
                            "--repeat",
                            "--repeat-until-fail",
                            "-I",
                            "--tests-information",
                            "-U",
                            "--union",
                            "-S",
                            "--script",
                            "-F",
                            "--tests-from-file",
                            "--exclude-from-file"};
  // Our own preset has no filter.
  if (!values_of(words, other_filters).empty() || (!presets.empty() && presets.back() != "check"))
    return {};
  const auto last = [](const Words& values) {
    return values.empty() ? values : Words{values.back()};
  };
  const Words names = last(values_of(words, {"-R", "--tests-regex"}));
  const Words not_names = last(values_of(words, {"-E", "--exclude-regex"}));
  const Words labels = values_of(words, {"-L", "--label-regex"});
  const Words not_labels = values_of(words, {"-LE", "--label-exclude"});
  Words selected;
  try {
    for (const auto& [id, about] : repros) {
      Words own = about.tags;
      own.push_back(about.component);
      const bool excluded = (!not_names.empty() && all_match(not_names, {id})) ||
                            (!not_labels.empty() && all_match(not_labels, own));
      if (!excluded && all_match(names, {id}) && all_match(labels, own)) selected.push_back(id);
    }
  } catch (const Error&) {
    return {};  // CTest reads a few patterns that POSIX does not.
  }
  return selected;
}

fs::path invocation_folder() {
  // One ctest may run several packs.
  const std::size_t pack = std::hash<std::string>{}(pack_folder());
  const fs::path folder = fs::temp_directory_path() /
                          ("cuda-repros-ctest-" + node_name() + '-' + std::to_string(getppid()) +
                           '-' + parents_start_time() + '-' + std::to_string(pack));
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid()) {
    throw Error("cannot make the folder " + folder.string() +
                "; set TMPDIR to one that can be written");
  }
  return folder;
}

}  // namespace repro
