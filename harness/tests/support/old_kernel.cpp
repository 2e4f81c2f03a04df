// Preloaded, it reports FAKE_LANDLOCK_ABI as the kernel's version of Landlock; -1 is none.
#include <dlfcn.h>

#include <cstdlib>

// NOLINTNEXTLINE(*-easily-swappable-parameters)
extern "C" long syscall(long number, long a, long b, long c, long d, long e, long f) {
  constexpr long create_ruleset = 444;
  const char* abi = std::getenv("FAKE_LANDLOCK_ABI");
  if (number == create_ruleset && a == 0 && abi != nullptr) return std::strtol(abi, nullptr, 10);
  return reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e,
                                                                           f);
}
