#include "run/serving.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <iostream>
#include <memory>

#include "gpu/variables.hpp"
#include "model/json.hpp"
#include "run/worker_executor.hpp"
#include "worker/replay.hpp"

namespace repro {
namespace {

class LastingWorker {
 public:
  LastingWorker(bool interpreted, const std::vector<std::string>& launcher) {
    const fs::path feed = folder_.path() / "feed";
    const fs::path job = folder_.path() / "job";
    if (mkfifo(feed.c_str(), S_IRUSR | S_IWUSR) != 0) throw_errno(feed);
    feed_ = Descriptor(open(feed.c_str(), O_RDWR | O_CLOEXEC), feed);
    Descriptor::create(job).write(
        encode_job({interpreted ? no_gpu : 0, {}, "", {}, feed.string()}));
    // A tool need not hand its descriptors on, so the worker opens the pipe by its name.
    const std::string pipe = "/proc/$$/fd/" + std::to_string(report_descriptor);
    std::vector<std::string> command{"/bin/sh", "-c", "exec \"$@\" " + pipe, "sh"};
    command.insert(command.end(), launcher.begin(), launcher.end());
    command.insert(command.end(), {own_program(), "worker", job});
    std::optional<ScratchFolder> unused;
    Cell any;
    any.kind = Kind::kernel;
    child_ = std::make_unique<Child>(command, variables_for(any, nullptr, unused));
    problem_ = await_worker(*child_);
  }

  /// The feed holds only a file's name: a long line would block if the worker had ended.
  Message observe(const std::string& replay) {
    if (problem_) return {"problem", *problem_};
    const fs::path file = folder_.path() / "replay";
    fs::remove(file);
    Descriptor::create(file).write(replay);
    feed_.write(file.string() + '\n');
    return await_cell(*child_, decode_replay(replay).cell);
  }

 private:
  ScratchFolder folder_;
  Descriptor feed_;
  std::unique_ptr<Child> child_;
  std::optional<Observation> problem_;
};

}  // namespace

void serve_replays(bool interpreted, const std::vector<std::string>& launcher,
                   std::istream& replays, std::ostream& observations) {
  std::optional<LastingWorker> worker;
  for (std::string line;;) {
    if (!worker) worker.emplace(interpreted, launcher);
    observations << '\n' << std::flush;
    if (!std::getline(replays, line)) return;
    const Message done = worker->observe(line);
    observations << to_line(done.observation) << std::flush;
    if (done.type != "done" || done.last) worker.reset();
  }
}

}  // namespace repro
