// Compiles one file with NVRTC. It needs no CUDA header:
//
//   c++ nvrtc_compile.cpp -o nvrtc_compile -ldl
//   ./nvrtc_compile /usr/local/cuda/lib64/libnvrtc.so IN.cu OUT [NVRTC's options]
//
// OUT is LTO-IR under -dlto, a cubin under -arch=sm_NN, and else PTX. Two options are its own:
//   --name-expression=NAME      instantiates a template, by nvrtcAddNameExpression
//   --after-compile-with=FLAG   first compiles the file with FLAG added, in the same process
// Exit status: 0 if it compiles, 1 if NVRTC fails, 2 for a bad option or library.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

using Words = std::vector<const char*>;
constexpr int kInvalidOption = 5, kNoBuiltins = 7;
void* library;

[[noreturn]] void give_up(const char* what, const char* which) {
  std::fprintf(stderr, "nvrtc_compile: cannot %s %s\n", what, which);
  std::exit(2);
}

template <class Result = int, class... Arguments>
Result call(const std::string& name, Arguments... arguments) {
  void* function = dlsym(library, name.c_str());
  if (!function) give_up("find", name.c_str());
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void load(const std::string& path) {
  library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) give_up("load", dlerror());
  // NVRTC asks for this one by name, and would find another release's or none.
  int major = 0;
  int minor = 0;
  call("nvrtcVersion", &major, &minor);
  const std::string builtins = path.substr(0, path.rfind('/') + 1) + "libnvrtc-builtins.so." +
                               std::to_string(major) + "." + std::to_string(minor);
  dlopen(builtins.c_str(), RTLD_NOW);
}

std::string read(const char* path) {
  std::FILE* file = std::fopen(path, "rb");
  if (file == nullptr) give_up("read", path);
  std::string text;
  for (int byte; (byte = std::getc(file)) != EOF;) text += static_cast<char>(byte);
  std::fclose(file);
  return text;
}

std::string fetch(void* program, const std::string& what) {
  size_t size = 0;
  call("nvrtcGet" + what + "Size", program, &size);
  std::string bytes(size, '\0');
  if (size != 0U) call("nvrtcGet" + what, program, &bytes.front());
  return bytes;
}

const char* after(const char* word, const char* prefix) {
  return (std::strncmp(word, prefix, std::strlen(prefix)) != 0) ? nullptr
                                                                : word + std::strlen(prefix);
}

std::string compile(const char* path, const Words& options, const Words& names) {
  void* program = nullptr;
  call("nvrtcCreateProgram", &program, read(path).c_str(), path, 0, nullptr, nullptr);
  for (const char* name : names) call("nvrtcAddNameExpression", program, name);
  const int status =
      call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  std::fputs(fetch(program, "ProgramLog").c_str(), stderr);
  if (status != 0) {
    const char* error = call<const char*>("nvrtcGetErrorString", status);
    if (status == kInvalidOption || status == kNoBuiltins) give_up("compile:", error);
    std::fprintf(stderr, "\n%s\n", error);
    std::exit(1);
  }
  bool lto = false;
  bool cubin = false;
  for (const char* option : options) {
    lto = lto || (after(option, "-dlto") != nullptr) ||
          (after(option, "--dlink-time-opt") != nullptr);
    cubin = cubin || (after(option, "-arch=sm_") != nullptr) ||
            (after(option, "--gpu-architecture=sm_") != nullptr);
  }
  const char* lto_name = (dlsym(library, "nvrtcGetLTOIR") != nullptr) ? "LTOIR" : "NVVM";
  std::string product = fetch(program, lto ? lto_name : cubin ? "CUBIN" : "PTX");
  if (!lto && !cubin && !product.empty()) product.pop_back();
  call("nvrtcDestroyProgram", &program);
  return product;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 && argc < 4) give_up("run without", "LIBRARY IN OUT");
  load(argv[1]);
  if (argc == 2) {
    int major = 0;
    int minor = 0;
    int count = 0;
    call("nvrtcVersion", &major, &minor);
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> architectures(count);
    call("nvrtcGetSupportedArchs", architectures.data());
    std::printf("NVRTC %d.%d for", major, minor);
    for (const int architecture : architectures) std::printf(" sm_%d", architecture);
    std::puts("");
    return 0;
  }
  Words options;
  Words names;
  Words earlier;
  for (int i = 4; i < argc; ++i) {
    if (const char* name = after(argv[i], "--name-expression="))
      names.push_back(name);
    else if (const char* flag = after(argv[i], "--after-compile-with="))
      earlier.push_back(flag);
    else
      options.push_back(argv[i]);
  }
  for (const char* flag : earlier) {
    Words with_flag = options;
    with_flag.push_back(flag);
    compile(argv[2], with_flag, names);
  }
  const std::string product = compile(argv[2], options, names);
  std::FILE* out = std::fopen(argv[3], "wb");
  if ((out == nullptr) || std::fwrite(product.data(), 1, product.size(), out) < product.size() ||
      (std::fclose(out) != 0))
    give_up("write", argv[3]);
}
