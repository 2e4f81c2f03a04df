struct Header {
  int id;
  char kind;
#ifdef WORKAROUND
  __host__ __device__ Header() {}
#endif
  Header& operator=(Header&&);
};
struct Record : Header { char count; };

__global__ void compare_size(size_t on_host, int* same) {
  *same = sizeof(Record) == on_host;
}

extern "C" int compare_sizes(int* same) {
  compare_size<<<1, 1>>>(sizeof(Record), same);
  return cudaGetLastError();
}
