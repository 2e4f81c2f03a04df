constexpr bool overflowed(float value) {
#ifdef WORKAROUND
  if (__builtin_isnan(value)) return false;
#endif
  return __builtin_isinf(value);
}

static_assert(overflowed(__builtin_inff()));
static_assert(!overflowed(__builtin_nanf("")), "NaN is not infinite");
