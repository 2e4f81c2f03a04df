#ifdef WORKAROUND
constexpr int minutes(int count) { return 60 * count; }
template <int Limit = minutes(2)> struct Timer { static constexpr int seconds = Limit; };
#define TWO_MINUTES minutes(2)
#else
struct Duration {
  int seconds;
  constexpr Duration(int minutes) : seconds(60 * minutes) {}
};
template <Duration Limit = 2> struct Timer { static constexpr int seconds = Limit.seconds; };
#define TWO_MINUTES 2
#endif

extern "C" int timer_seconds(int* given, int* defaulted) {
  *given = Timer<TWO_MINUTES>::seconds;
  *defaulted = Timer<>::seconds;
  return 0;
}
