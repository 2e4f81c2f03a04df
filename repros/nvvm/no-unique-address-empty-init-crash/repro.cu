struct Key {};
struct Mode {};
struct Flag {
#ifdef WORKAROUND
  Key key;
  Mode mode;
#else
  [[no_unique_address]] Key key;
  [[no_unique_address]] Mode mode;
#endif
};

__global__ void make_flag() { [[maybe_unused]] Flag flag{Key{}, Mode{}}; }
