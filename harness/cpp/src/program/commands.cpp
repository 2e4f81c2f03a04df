#include "program/commands.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "model/json.hpp"
#include "program/execution.hpp"
#include "system/confinement.hpp"

namespace repro {

void add_program_commands(CLI::App& app) {
  using Words = std::vector<std::string>;
  app.add_subcommand("confine")->group("")->add_option_function<Words>("command", exec_confined);
  app.add_subcommand("can-confine")->group("")->callback([] {
    std::cout << to_line(Confinement({}).holds());
  });
  app.add_subcommand("execute")->group("")->add_option_function<Words>(
      "files", [](const Words& files) {
        const Json job = Json::parse(read_file(files.at(0)));
        const Execution run =
            execute(job.at("command"), job.at("env"), fs::current_path(), job.at("deadline"));
        Descriptor::create(files.at(1))
            .write(to_line({{"status", run.status ? Json(*run.status) : Json()},
                            {"stdout", run.output},
                            {"stderr", run.errors},
                            {"driver", run.driver},
                            {"seconds", run.seconds}}));
      });
}

}  // namespace repro
