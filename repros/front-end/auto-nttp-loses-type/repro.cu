template <auto Value> struct Constant { using type = decltype(Value); };
template <class T> constexpr bool is_long = false;
template <> constexpr bool is_long<long> = true;

template <class T> void check(T) { static_assert(is_long<typename T::type>, "type changed"); }

void first() {
#ifdef WORKAROUND
  constexpr long width = 96L;
#else
  constexpr long width = 96;
#endif
  [[maybe_unused]] Constant<width> constant;
}
void second() {
  constexpr long width = 96;
  check(Constant<width>{});
}
