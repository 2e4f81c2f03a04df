#include "memory/store.hpp"

#include <pwd.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "model/json.hpp"
#include "system/error.hpp"

namespace repro {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Conduct, verdict, failures, may_be_skipped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, held, pending, driver, oldest_cuda, gpus, tested, gone)

namespace {

constexpr int record_format = 1;

std::string encode(const Record& record) {
  Json json = record;
  json["format"] = record_format;
  return to_line(json);
}

}  // namespace

std::string node_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

fs::path state_folder() {
  fs::path root = environment("XDG_STATE_HOME");
  if (!root.is_absolute()) {
    std::string home = environment("HOME");
    if (home.empty()) {  // As in Slurm's prolog.
      const passwd* user = getpwuid(getuid());
      home = user != nullptr ? user->pw_dir : "/";
    }
    root = fs::path(home) / ".local/state";
  }
  return root / "cuda-repros";
}

fs::path node_file(const std::string& node) {
  std::string name = node;
  std::ranges::replace(name, '/', '_');
  return state_folder() / "nodes" / (name + ".json");
}

fs::path gpu_file(const std::string& uuid) { return state_folder() / "gpus" / (uuid + ".json"); }

Record load_record(const fs::path& file) {
  // Someone else's home, as under sudo, has no memory of ours. A closed state folder may.
  std::error_code absent;
  if (!fs::exists(state_folder(), absent)) return {};
  if (fs::status(file, absent).type() == fs::file_type::not_found) return {};
  try {
    const Json json = Json::parse(read_file(file));
    if (json.at("format") != record_format) throw Error("it is from a later release");
    return json;
  } catch (const std::exception& error) {
    throw Error("this machine's memory in " + file.string() + " cannot be read (" + error.what() +
                "); restore it, or delete it to start afresh");
  }
}

void amend_record(const fs::path& file, const std::function<void(Record&)>& edit) {
  fs::create_directories(file.parent_path());
  const auto lock = Descriptor::create(file.string() + ".lock");
  flock(lock.number(), LOCK_EX);  // Where a file system has no locks, the later run wins.
  Record record = load_record(file);
  const std::string before = encode(record);
  edit(record);
  if (const std::string after = encode(record); after != before) replace_file(file, after);
}

void replace_file(const fs::path& file, const std::string& content) {
  const fs::path draft = file.string() + '.' + node_name() + '.' + std::to_string(getpid());
  try {
    fs::remove(draft);
    const auto output = Descriptor::create(draft);
    output.write(content);
    fsync(output.number());  // A reboot often follows.
    fs::rename(draft, file);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace repro
