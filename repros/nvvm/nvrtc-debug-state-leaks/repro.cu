struct Row {
  float v[40];
};

extern "C" __global__ void pick(Row row, const int* at, float* out) {
  Row copy = row;
  copy.v[at[0]] = 2;
  *out = copy.v[at[1]];
}
