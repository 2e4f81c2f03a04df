struct Header {
  int id;
  char kind;
#ifndef WORKAROUND
  Header() = default;
#endif
};
struct Record : Header { signed char count; };

__global__ void read_second(const Record* records, int* out) { *out = records[1].count; }

extern "C" int send_records(Record* on_device, int* out) {
  static Record records[2];
  records[1].count = 7;
  cudaMemcpy(on_device, records, sizeof records, cudaMemcpyHostToDevice);
  read_second<<<1, 1>>>(on_device, out);
  return cudaGetLastError();
}
