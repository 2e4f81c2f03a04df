struct Header { int id = 1; char kind = 2; };

struct Packet {
#ifdef WORKAROUND
  Header header;
#else
  [[no_unique_address]] Header header;
#endif
  char flags;  // In the padding of header.
};

#ifdef CONSTANT
extern "C" __global__ void default_packet(int* out) {
  Packet packet{{}, 3};
  out[0] = packet.header.kind;
  out[1] = packet.flags;
}
#else
__global__ void read_packet(Packet packet, int* out) { *out = packet.header.id + packet.flags; }
#endif
