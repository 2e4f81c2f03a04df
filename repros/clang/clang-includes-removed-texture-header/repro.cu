// Any file will do: clang reads its wrappers of the toolkit's headers first.
__attribute__((global)) void fill(int* p) { *p = 1; }
