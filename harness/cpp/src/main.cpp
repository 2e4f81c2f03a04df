// The program in a pack: what users call, and the commands that the runner and workers call.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "compare/runs.hpp"
#include "ctest/commands.hpp"
#include "doctor/doctor.hpp"
#include "doctor/host.hpp"
#include "doctor/trial.hpp"
#include "gpu/canary.hpp"
#include "gpu/libraries.hpp"
#include "gpu/probe.hpp"
#include "gpu/tool_search.hpp"
#include "health/health.hpp"
#include "judge/verdict.hpp"
#include "memory/accept.hpp"
#include "memory/machine_memory.hpp"
#include "model/json.hpp"
#include "program/oracle.hpp"
#include "run/process_executor.hpp"
#include "run/serving.hpp"
#include "run/summary.hpp"
#include "run/sweep.hpp"
#include "system/confinement.hpp"
#include "worker/recording.hpp"
#include "worker/worker.hpp"

namespace repro {
namespace {

std::string read_stdin() { return read_all(STDIN_FILENO, "standard input"); }

// As a plain list option, the glob [ab] would be read as a list that holds ab.
void add_globs(CLI::App& command, const char* name, std::vector<std::string>& globs,
               const char* help) {
  const auto add = [&globs](const std::string& glob) { globs.push_back(glob); };
  command.add_option_function<std::string>(name, add, help)->trigger_on_parse();
}

void add_expect_gpus(CLI::App& command, int& count) {
  command.add_option("--expect-gpus", count, "Fail with fewer GPUs")
      ->check(CLI::Range(0, 9999))
      ->envname("CUDA_REPROS_EXPECT_GPUS");
}

// CTest forwards no arguments, so these can be set in the environment too.
void add_shared_options(CLI::App& command, RunOptions& options) {
  add_expect_gpus(command, options.expect_gpus);
  command
      .add_option("--baseline", options.baseline,
                  "Earlier results: whatever got worse since is a finding")
      ->envname("CUDA_REPROS_BASELINE");
  command.add_option("--expectations", options.expectations, "A site's expectations, as JSON");
  command.add_option("--workers", options.workers, "Processes at once on each GPU")
      ->envname("CUDA_REPROS_WORKERS");
}

void add_run_options(CLI::App& command, RunOptions& options, bool& everything) {
  add_shared_options(command, options);
  command.add_flag("--all", everything, "List every known bug, skipped cell and finding")
      ->envname("CUDA_REPROS_ALL");
  command.add_flag("--no-gpu", options.no_gpu, "Judge only what needs no GPU")
      ->envname("CUDA_REPROS_NO_GPU");
  command.add_flag("--interpret", options.interpret, "Run kernels in the interpreter, on no GPU")
      ->envname("CUDA_REPROS_INTERPRET");
  command.add_flag("--require-gpu", options.require_gpu, "Fail if no GPU is tested")
      ->envname("CUDA_REPROS_REQUIRE_GPU");
  command.add_flag("--strict", options.strict, "`fixed` is a finding too")
      ->envname("CUDA_REPROS_STRICT");
  command.add_flag("--no-faults", options.no_faults, "Leave out cells that may fault the GPU")
      ->envname("CUDA_REPROS_NO_FAULTS");
}

// The parser takes an empty value for none, so `--baseline "$UNSET"` would switch that check off.
void refuse_empty_values(int argc, char** argv) {
  for (int index = 2; index < argc; ++index) {
    if (*argv[index] == '\0')
      throw Error(std::string("the value of ") + argv[index - 1] + " is empty");
  }
}

int dispatch(int argc, char** argv) {
  CLI::App app(
      "Runs this pack. Exit status: 0 as expected, 1 a finding, 2 bad input or an unusable "
      "machine.");
  app.require_subcommand(1);
  int status = 0;
  const auto command = [&](const char* name, const char* help, auto action) {
    CLI::App* added =
        app.add_subcommand(name, help)->callback([&status, action] { status = action(); });
    return *help == '\0' ? added->group("") : added;  // Without help, it is internal and hidden.
  };
  const auto print = [](const std::string& text) {
    std::cout << text;
    return 0;
  };
  RunOptions options;
  std::string subject;
  std::string report;
  bool everything = false;
  int gpu = 0;
  const char* const driver_help =
      "Try the libraries in this folder in place of the installed driver's";

  CLI::App* run = command("run", "Run and judge the cells", [&] {
    const Results results = run_pack(options);
    print_summary(options.json ? std::cerr : std::cout, results, everything);
    return results.end.value_or(RunEnd{}).status;
  });
  run->add_option("--results", options.results, "Write the results to this file");
  add_globs(*run, "--only", options.only, "Repros by id or component/id, as a glob. Repeats");
  add_globs(*run, "--cell", options.cells, "Cells by id, as a glob. Repeats");
  run->add_flag("--json", options.json, "Print the results file's lines");
  run->add_option("--driver", options.driver, driver_help);
  add_run_options(*run, options, everything);
  run->add_option("--arch", options.architectures, "Interpret only this, such as sm_80. Repeats")
      ->needs("--interpret");

  DoctorOptions wishes;
  CLI::App* doctor = command("doctor", "Describe this machine, and say what is wrong with it",
                             [&] { return run_doctor(std::cout, wishes); });
  doctor->add_option("--toolkit", wishes.toolkits, "A toolkit's version to judge the driver by");
  doctor->add_option("--driver", wishes.driver, driver_help);
  add_expect_gpus(*doctor, wishes.expect_gpus);
  doctor->add_flag("--json", wishes.json, "Print JSON");

  int deadline = default_health_deadline;
  CLI::App* health = command("health", "Test the GPUs briefly and harmlessly; print one line",
                             [&] { return run_health(options, deadline); });
  health->add_option("--deadline", deadline, "Fail after so many seconds")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
  add_shared_options(*health, options);
  health->add_option("--results", options.results, "Write the results to this file");

  std::vector<std::string> nodes;
  command("accept", "Hold this machine to what it does now, where that has got worse", [&] {
    accept_changes(std::cout, nodes);
    return 0;
  })->add_option("--node", nodes, "A node that shares your home folder, and not this one. Repeats");

  command("ctest-begin", "", ctest_begin);
  add_run_options(*command("ctest-run", "", [&] { return ctest_run(options); }), options,
                  everything);
  CLI::App* verdict = command("ctest-verdict", "", [&] { return ctest_verdict(subject, options); });
  verdict->add_option("repro", subject)->required();
  add_run_options(*verdict, options, everything);
  add_run_options(*command("ctest-summary", "", [&] { return ctest_summary(everything); }), options,
                  everything);

  command("run-sweep", "", run_sweep);
  CLI::App* observe = command("observe", "", [&] {
    observe_program(subject, report);
    return 0;
  });
  observe->add_option("cell", subject);
  observe->add_option("observation", report);
  command("judge-execution", "", [&] { return print(judge_execution_json(read_stdin())); });
  command("check-confinement", "", [&] { return print(confinement_warning()); });
  std::vector<std::string> words;
  command("confine", "", [&]() -> int { exec_confined(words); })
      ->add_option("command", words)
      ->required();
  bool interpreted = false;
  CLI::App* serve = command("serve", "", [&] {
    serve_replays(interpreted, words, std::cin, std::cout);
    return 0;
  });
  serve->add_flag("--interpreted", interpreted);
  serve->add_option("launcher", words);

  command("judge", "", [&] { return print(judge_json(read_stdin())); });
  command("compare", "", [&] { return print(compare_json(read_stdin())); });
  command("probe", "", [&] {
    Json machine = probe_machine();
    machine["oldest_driver"] = oldest_remembered_driver();
    return print(to_line(machine));
  });
  command("find-tool", "", [&] { return print(to_line(find_programs(subject))); })
      ->add_option("name", subject)
      ->required();
  command("record", "", [&] { return print(record_cell(subject)); })
      ->add_option("cell", subject)
      ->required();
  command("report-machine", "", [] {
    report_machine();
    return 0;
  });
  command("report-libraries", "", [&] { return print(describe_libraries(words)); })
      ->add_option("names", words)
      ->required();
  command("report-host", "", [] {
    report_host();
    return 0;
  });
  command("report-trial", "", [&] {
    report_trial(gpu);
    return 0;
  })->add_option("gpu", gpu);
  command("canary", "", [&] {
    run_canary_out_of_bounds(gpu);
    return 0;
  })->add_option("gpu", gpu);
  CLI::App* worker = command("worker", "", [&] {
    const Job job = decode_job(subject.empty() ? read_stdin() : read_file(subject));
    run_worker(job, report.empty() ? Descriptor(report_descriptor, "the supervisor's pipe")
                                   : Descriptor::create(report));
    return 0;
  });
  worker->add_option("job", subject);
  worker->add_option("report", report);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return status;
}

}  // namespace
}  // namespace repro

int main(int argc, char** argv) {
  // Where it is inherited as ignored, children vanish without a word on how they ended.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  try {
    repro::refuse_empty_values(argc, argv);
    return repro::dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
