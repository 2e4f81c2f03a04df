#include <cuda/std/inplace_vector>
#include <stdexcept>
#include <vector>

extern "C" int read_element_of_two(int index, int* threw) {
#ifdef WORKAROUND
  const std::vector<int> values{1, 2};
#else
  const cuda::std::inplace_vector<int, 4> values{1, 2};
#endif
  *threw = 0;
  try {
    (void)values.at(index);
  } catch (const std::out_of_range&) {
    *threw = 1;
  }
  return 0;
}
