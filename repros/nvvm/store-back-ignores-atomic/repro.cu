struct alignas(16) Slot { signed char c[2]; unsigned char b[2]; short s; unsigned short h; unsigned x, w, words[4]; };
struct Data { Slot slot; unsigned place, value; };

// Each thread tries a value in its own slot, and then puts back what was there.
extern "C" __global__ void try_and_restore(Data* all) {
  Data& data = all[threadIdx.x];
  const Slot saved = data.slot;
  atomicExch(data.slot.words + (data.place & 3), data.value);
  data.slot = saved;
}
