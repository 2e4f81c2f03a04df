#include "gpu/tools.hpp"

#include "gpu/probe.hpp"
#include "gpu/tool_search.hpp"
#include "system/pattern.hpp"

namespace repro {
namespace {

std::string find_program(const std::string& name) {
  const auto found = find_programs(name);
  return found.empty() ? "" : found.front();
}

std::string last_line(const std::string& text) {
  const std::string trimmed = text.substr(0, text.find_last_not_of(" \n") + 1);
  return trimmed.substr(trimmed.rfind('\n') + 1, 200);
}

}  // namespace

ToolRun run_under_tool(const Tool& tool, const std::vector<std::string>& arguments,
                       const std::vector<std::string>& command, std::chrono::seconds limit,
                       Variables variables) {
  std::vector<std::string> words{tool.path};
  if (tool.name == debugger_name) {
    words.insert(words.end(), {"-batch", "-nx", "-ex", "set breakpoint pending on"});
    for (const auto& argument : arguments) words.insert(words.end(), {"-ex", argument});
    words.emplace_back("--args");
  } else {
    words.insert(words.end(), arguments.begin(), arguments.end());
  }
  words.insert(words.end(), command.begin(), command.end());
  // Sessions side by side must not share the debugger's lock and cache files.
  const ScratchFolder scratch;
  variables.insert({{"TMPDIR", scratch.path()}, {"LC_ALL", "C"}, {"SHELL", "/bin/sh"}});
  Child child(words, variables);
  const Exit exit = child.finish(Clock::now() + limit);
  return {exit, child.output()};
}

Tool prove_tool(const std::string& name, const Variables& variables) {
  Tool tool{name, find_program(name), "", ""};
  if (tool.path.empty()) {
    tool.obstacle = name + " is not installed";
    return tool;
  }
  Child banner({tool.path, "--version"}, {});
  const bool is_debugger = name == debugger_name;
  const std::vector<std::string> commands{"break canary", "run", "cuda thread", "continue"};
  const ToolRun run = run_under_tool(tool, is_debugger ? commands : std::vector<std::string>{},
                                     {own_program(), "canary", "0"}, driver_deadline(), variables);
  const Pattern proof(is_debugger ? "Breakpoint 1, .*canary.*thread \\(0,0,0\\).*exited normally"
                                  : "Invalid __global__ write of size 4");
  if (!proof.find_in(run.output)) {
    tool.broken = true;
    tool.obstacle = name + " does not work here: it failed its canary and " + run.exit.describe() +
                    ", last saying: " + last_line(run.output);
  }
  banner.finish(Clock::now() + driver_deadline());
  // A wrapper script may first name the Python that it has found.
  const std::string number = "[0-9]+\\.[0-9]+(\\.[0-9]+)?";
  const Pattern named("(Version|\\(R\\) cuda-gdb|CUDA Debugger)[[:space:]]+" + number);
  tool.version = Pattern(number).find_in(named.find_in(banner.output()).value_or("")).value_or("");
  return tool;
}

}  // namespace repro
