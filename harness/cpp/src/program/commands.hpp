// The hidden commands through which the runner has users' programs run.
#pragma once

namespace CLI {  // NOLINT(*-identifier-naming)
class App;
}

namespace repro {

void add_program_commands(CLI::App& app);

}  // namespace repro
