struct Empty {};

struct View {
  [[no_unique_address]] Empty layout;
  int size;
};

extern "C" __global__ void read_size(View view, int* out) { *out = view.size; }
