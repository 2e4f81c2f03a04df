// compute-sanitizer and cuda-gdb: finding them, proving them, and running a command under them.
#pragma once

#include <string>
#include <vector>

#include "system/process.hpp"

namespace repro {

inline const std::string sanitizer_name = "compute-sanitizer";
inline const std::string debugger_name = "cuda-gdb";

struct Tool {
  std::string name, path, version;
  std::string obstacle;  // Why it cannot be used here.
  bool broken = false;   // It is installed, and failed its canary.
};

/// Finds the tool, and runs its canary on the first GPU that these variables leave visible.
Tool prove_tool(const std::string& name, const Variables& variables);

struct ToolRun {
  Exit exit;
  std::string output;
};

/// `arguments` are the sanitizer's options or the debugger's commands.
ToolRun run_under_tool(const Tool& tool, const std::vector<std::string>& arguments,
                       const std::vector<std::string>& command, std::chrono::seconds limit,
                       Variables variables = {});

}  // namespace repro
