#include "worker/worker.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <memory>

#include "worker/assertions.hpp"
#include "worker/interpreted_session.hpp"
#include "worker/live_session.hpp"
#include "worker/replay.hpp"

namespace repro {
namespace {

constexpr int most_failures_per_cell = 100;

// The supervisor's deadline kills a tool, whose child would go on holding the GPU.
void end_after(const Cell& cell) { alarm(static_cast<unsigned>(cell.deadline) + 1); }

class Worker {
 public:
  Worker(const Job& job, const Descriptor& report) : job_(&job), report_(&report) {}

  bool start() {
    try {
      // Under a tool, the context is that of the process that the tool runs.
      if (job_->gpu != no_gpu && (job_->tool.name.empty() || !job_->body.empty())) {
        device_ = open_context(job_->gpu);
        // Keeps a page alive, or the driver would map and unmap one for every cell.
        CUdeviceptr anchor = 0;
        if (job_->body.empty()) require_success("cuMemAlloc", driver().cuMemAlloc(&anchor, 1));
      }
    } catch (const Error& error) {
      send({"problem", Observation::error(error.what())});
      return false;
    }
    send({"ready", {}});
    return true;
  }

  /// By its test, unless there is a replay.
  void run(const Cell& cell, const Replay* replay = nullptr) {
    if (context_lost_) return;
    failures_ = 0;
    session_ = session_for(cell);
    Observation seen = observe(cell, replay, *session_);
    session_.reset();
    // A fault can be reported after its kernel has ended well, and must not land on the next cell.
    const bool may_yet_fault = cell.faults && failures_ != 0;
    context_lost_ = device_ && (may_yet_fault || driver().cuCtxSynchronize() != CUDA_SUCCESS);
    send({"done", std::move(seen), context_lost_});
  }

  /// GoogleTest's own assertions fail a cell too.
  void hear(const testing::TestPartResult& result) {
    if (!session_ || telling_gtest_) return;
    if (result.passed()) count_assertion();  // SUCCEED()
    if (result.failed()) {
      fail({session_->scoped("assertion"), stable_message(result.summary()), "no failed assertion",
            ""});
    }
  }

 private:
  std::unique_ptr<CheckingSession> session_for(const Cell& cell) {
    const auto reporter = [this](const Failure& failure) { fail_check(failure); };
    if (cell.interpreted()) return std::make_unique<InterpretedSession>(cell, reporter);
    return std::make_unique<LiveSession>(*job_, cell, device_, reporter);
  }

  void fail(const Failure& failure) {
    if (++failures_ <= most_failures_per_cell) send({"failure", {Outcome::fail, "", 0, {failure}}});
  }

  // GoogleTest is told as well, so that HasFailure() is true in the test.
  void fail_check(const Failure& failure) {
    fail(failure);
    telling_gtest_ = true;
    ADD_FAILURE() << failure.check;
    telling_gtest_ = false;
  }

  Observation observe(const Cell& cell, const Replay* replay, CheckingSession& session) const {
    const int made_before = assertions_made();
    try {
      const bool named = !job_->body.empty();
      if (replay != nullptr) {
        session.repeat(*replay);
      } else {
        run_body(cell, named ? job_->body : cell.shape, named, session);
      }
    } catch (const TestEnded&) {  // NOLINT(bugprone-empty-catch): its failure has been sent
    } catch (const TestSkipped& skipped) {
      if (failures_ == 0) return Observation::skipped(skipped.reason);
    } catch (const std::exception& error) {
      return Observation::error(error.what());
    } catch (...) {
      return Observation::error("the test threw an exception of an unknown type");
    }
    if (failures_ == 0 && testing::Test::IsSkipped()) return Observation::skipped("GTEST_SKIP");
    const int checks = session.checks() + assertions_made() - made_before;
    return {failures_ == 0 ? Outcome::pass : Outcome::fail, "", checks, {}};
  }

  void send(const Message& message) const { report_->write(encode_message(message)); }

  const Job* job_;
  const Descriptor* report_;
  std::optional<CUdevice> device_;
  std::unique_ptr<CheckingSession> session_;
  int failures_ = 0;
  bool telling_gtest_ = false;
  bool context_lost_ = false;
};

class CellTest : public testing::Test {
 public:
  CellTest(Worker& worker, const Cell& cell) : worker_(&worker), cell_(&cell) {}

 private:
  void TestBody() override { worker_->run(*cell_); }

  Worker* worker_;
  const Cell* cell_;
};

class FeedTest : public testing::Test {
 public:
  FeedTest(Worker& worker, const std::string& feed) : worker_(&worker), feed_(feed) {}

 private:
  void TestBody() override {
    for (std::string file; std::getline(feed_, file);) {
      const Replay replay = decode_replay(read_file(file));
      end_after(replay.cell);
      worker_->run(replay.cell, &replay);
      alarm(0);
    }
  }

  Worker* worker_;
  std::ifstream feed_;
};

class PlainAssertions : public testing::EmptyTestEventListener {
 public:
  explicit PlainAssertions(Worker& worker) : worker_(&worker) {}
  void OnTestPartResult(const testing::TestPartResult& result) override { worker_->hear(result); }

 private:
  Worker* worker_;
};

// A user's GTEST_FILTER, GTEST_SHUFFLE or GTEST_REPEAT must not decide which cells run.
void ignore_gtest_settings() {
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE"}) {
    unsetenv(name);
  }
  GTEST_FLAG_SET(filter, "*");
  GTEST_FLAG_SET(shuffle, false);
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(fail_fast, false);
  GTEST_FLAG_SET(break_on_failure, false);
  GTEST_FLAG_SET(throw_on_failure, false);
  GTEST_FLAG_SET(output, "");
}

}  // namespace

void run_worker(const Job& job, const Descriptor& report) {
  if (!job.body.empty()) end_after(job.cells.at(0));
  Worker worker(job, report);
  if (!worker.start()) return;
  ignore_gtest_settings();
  testing::InitGoogleTest();
  auto& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new PlainAssertions(worker));
  for (const Cell& cell : job.cells) {
    testing::RegisterTest("Cell", cell.id.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [&]() -> CellTest* { return new CellTest(worker, cell); });
  }
  if (!job.feed.empty()) {
    testing::RegisterTest("Feed", "replays", nullptr, nullptr, __FILE__, __LINE__,
                          [&]() -> FeedTest* { return new FeedTest(worker, job.feed); });
  }
  // The supervisor decides what a failure means.
  [[maybe_unused]] const int failed = RUN_ALL_TESTS();
}

}  // namespace repro
