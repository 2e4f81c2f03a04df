// Links PTX, cubins, LTO-IR, fatbins and objects into a cubin with nvJitLink. It needs no header:
//
//   c++ nvjitlink_link.cpp -o nvjitlink_link -ldl
//   ./nvjitlink_link /usr/local/cuda/lib64/libnvJitLink.so OUT [inputs and nvJitLink's options]
//
// Exit status: 0 if it links, 1 if nvJitLink fails, 2 for a bad option, input or library.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

void* library;

[[noreturn]] void give_up(const char* what, const char* which) {
  std::fprintf(stderr, "nvjitlink_link: cannot %s %s\n", what, which);
  std::exit(2);
}

template <class... Arguments>
int call(const std::string& name, Arguments... arguments) {
  void* function = dlsym(library, ("nvJitLink" + name).c_str());
  if (!function) function = dlsym(library, ("__nvJitLink" + name + "_12_0").c_str());
  if (!function) give_up("find nvJitLink's", name.c_str());
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

std::string fetch(void* linker, const std::string& what) {
  size_t size = 0;
  call("Get" + what + "Size", linker, &size);
  std::string bytes(size + 1, '\0');  // Some releases leave a log's last byte out of its size.
  if (size != 0U) call("Get" + what, linker, &bytes.front());
  bytes.pop_back();
  return bytes;
}

void check(void* linker, int status, const char* step) {
  if (status == 0) return;
  std::fprintf(stderr, "%s\nnvJitLink%s returned %d\n", fetch(linker, "ErrorLog").c_str(), step,
               status);
  std::exit(1);
}

int input_type(const char* path) {
  const std::vector<const char*> suffixes = {".cubin", ".ptx", ".ltoir", ".fatbin", ".o", ".a"};
  const char* suffix = std::strrchr(path, '.');
  for (int i = 0; (suffix != nullptr) && i < 6; ++i)
    if (std::strcmp(suffix, suffixes[i]) == 0) return i + 1;  // As nvJitLinkInputType counts.
  give_up("tell the type of", path);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) give_up("run without", "LIBRARY OUT INPUT");
  library = dlopen(argv[1], RTLD_NOW);
  if (library == nullptr) give_up("load", dlerror());
  std::vector<const char*> options;
  std::vector<const char*> inputs;
  for (int i = 3; i < argc; ++i) (argv[i][0] == '-' ? options : inputs).push_back(argv[i]);

  void* linker = nullptr;
  if (call("Create", &linker, static_cast<unsigned>(options.size()), options.data()) != 0)
    give_up("use these options:", (linker != nullptr) ? fetch(linker, "ErrorLog").c_str() : "");
  for (const char* input : inputs) {
    std::FILE* file = std::fopen(input, "rb");
    if (file == nullptr) give_up("read", input);
    std::fclose(file);
    check(linker, call("AddFile", linker, input_type(input), input), "AddFile");
  }
  check(linker, call("Complete", linker), "Complete");
  const std::string cubin = fetch(linker, "LinkedCubin");
  std::FILE* out = std::fopen(argv[2], "wb");
  if ((out == nullptr) || std::fwrite(cubin.data(), 1, cubin.size(), out) < cubin.size() ||
      (std::fclose(out) != 0))
    give_up("write", argv[2]);
}
