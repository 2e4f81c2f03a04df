#include "gpu/tool_search.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "system/process.hpp"

namespace repro {

std::vector<std::string> find_programs(const std::string& name) {
  std::string variable = "CUDA_REPROS_";
  for (const unsigned char letter : name) {
    variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  }
  if (const std::string chosen = environment(variable.c_str()); !chosen.empty()) return {chosen};

  std::string path = environment("PATH");
  if (const std::string home = environment("CUDA_HOME"); !home.empty()) path += ':' + home + "/bin";
  std::istringstream folders(path + ":/usr/local/cuda/bin");
  std::vector<std::string> found;
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (folder.empty()) continue;
    const std::string program = fs::absolute(fs::path(folder) / name);
    if (access(program.c_str(), X_OK) == 0 && std::ranges::count(found, program) == 0) {
      found.push_back(program);
    }
  }
  return found;
}

}  // namespace repro
