#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <vector>

// The second process copies the first two numbers over the last two.
static cudaError_t import_and_copy(int pipe_end) {
  cudaIpcMemHandle_t handle;
  int* shared;
  if (read(pipe_end, &handle, sizeof handle) != sizeof handle) return cudaErrorOperatingSystem;
  const unsigned flags = cudaIpcMemLazyEnablePeerAccess;
  if (auto error = cudaIpcOpenMemHandle((void**)&shared, handle, flags)) return error;
  if (auto error = cudaMemcpy(shared + 2, shared, 2 * sizeof(int), cudaMemcpyDefault)) return error;
  if (auto error = cudaDeviceSynchronize()) return error;
  return cudaIpcCloseMemHandle(shared);
}

// A forked process cannot use CUDA. So this program starts anew with this code preloaded, which
// takes over before main. An exit status is too narrow for an error, so that goes by the pipe.
__attribute__((constructor)) static void become_importer() {
  int ends[2];
  const char* given = getenv("IMPORT_BY_PIPE");
  if (!given || sscanf(given, "%d %d", &ends[0], &ends[1]) != 2) return;
  const cudaError_t error = import_and_copy(ends[0]);
  _exit(write(ends[1], &error, sizeof error) != sizeof error);
}

static cudaError_t in_second_process(const cudaIpcMemHandle_t& handle) {
  int ends[2], status = 1;
  if (pipe(ends) || write(ends[1], &handle, sizeof handle) < 0) return cudaErrorOperatingSystem;
  std::string by_pipe = "IMPORT_BY_PIPE=" + std::to_string(ends[0]) + ' ' + std::to_string(ends[1]);
  std::string preload = "LD_PRELOAD=";  // By descriptor, since it cannot take a path with a space.
  for (void* code : {(void*)cudaDeviceSynchronize, (void*)become_importer}) {
    Dl_info found;
    dladdr(code, &found);
    preload += " /proc/self/fd/" + std::to_string(open(found.dli_fname, O_RDONLY));
  }
  std::vector<char*> variables{by_pipe.data()};
  for (char** own = environ; *own; ++own) variables.push_back(*own);
  variables.insert(variables.end(), {preload.data(), nullptr});

  char self[] = "/proc/self/exe", *arguments[] = {self, nullptr};
  pid_t child;
  cudaError_t error = cudaErrorOperatingSystem;
  if (posix_spawn(&child, self, nullptr, nullptr, arguments, variables.data())) return error;
  waitpid(child, &status, 0);
  return status == 0 && read(ends[0], &error, sizeof error) > 0 ? error : cudaErrorOperatingSystem;
}

extern "C" cudaError_t share(int* numbers) {
  int mode = cudaComputeModeDefault;
  cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, 0);
  const bool is_wsl = access("/dev/dxg", F_OK) == 0;
  if (mode != cudaComputeModeDefault || is_wsl) return cudaErrorNotSupported;

  int* exported;
  cudaIpcMemHandle_t handle;
  if (auto error = cudaMalloc(&exported, 2 << 20)) return error;
  cudaMemcpy(exported, numbers, 4 * sizeof(int), cudaMemcpyDefault);
  if (auto error = cudaIpcGetMemHandle(&handle, exported)) return error;
  if (auto error = cudaDeviceSynchronize()) return error;
  if (auto error = in_second_process(handle)) return error;
  cudaMemcpy(numbers, exported, 4 * sizeof(int), cudaMemcpyDefault);
  return cudaFree(exported);
}
