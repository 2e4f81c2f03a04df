struct Name {
  ~Name() {}
};

template <class T>
union Slot {
  Slot() : nothing() {}
#ifdef WORKAROUND
  ~Slot() {}
#else
  ~Slot() = default;
  ~Slot() requires(!__has_trivial_destructor(T)) {}
#endif
  char nothing;
  T value;
};

Slot<Name> slot;
