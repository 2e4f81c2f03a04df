template <bool ReadOnly, class T> struct BasicSpan {};
template <class T> using Span = BasicSpan<false, T>;

template <class T> struct Slot;
template <class T> struct Slot<Span<T>> {
  using Held = Span<T>;
#ifdef WORKAROUND
  Slot& operator=(const Held&);
#else
  Slot<Held>& operator=(const Held&);
#endif
};

template <class T> Slot<Span<T>>& Slot<Span<T>>::operator=(const Held&) { return *this; }
