template <class T>
struct Storage {
  template <class From>
  __device__ Storage(From from) : value(from) {}
  T value;
};

template <class T>
struct Box : Storage<T> {
#ifdef WORKAROUND
  __device__ Box(T from) : Storage<T>(from) {}
#else
  using Storage<T>::Storage;
#endif
};

extern "C" __global__ void unbox(int* values) { values[1] = Box<int>(values[0]).value; }
