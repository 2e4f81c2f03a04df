struct Pair { int id; float weight; };

template <class T, class... Arguments> T* make(Arguments... arguments) {
#ifdef WORKAROUND
  return new T{arguments...};
#else
  return new T(arguments...);
#endif
}

Pair* pair = make<Pair>(1, 2.0f);
