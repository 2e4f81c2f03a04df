// Preloaded into a build that CMake configured earlier, and that therefore has nvcc's full path.
// It turns each nvcc that starts into the stand-in, so the configuration need not be changed.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

[[gnu::constructor]] void redirect(int /*count*/, char** arguments) {
  const char* stand_in = std::getenv("CUDA_REPROS_STAND_IN");
  if (stand_in != nullptr && std::strcmp(program_invocation_short_name, "nvcc") == 0) {
    execv(stand_in, arguments);
  }
}

}  // namespace
