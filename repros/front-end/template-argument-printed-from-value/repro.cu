#if defined(OVERLOAD_CAST)
struct Socket {
  void send();
  void send(int flags);
};

#ifdef WORKAROUND
template <void (Socket::*Method)()> void bind() {}
#else
template <auto Method> void bind() {}
#endif

void expose() { bind<static_cast<void (Socket::*)()>(&Socket::send)>(); }

#elif defined(LAMBDA)
template <auto Hash> struct Table {
  int slot(int key) const { return Hash(key); }
};

#ifdef WORKAROUND
constexpr auto hash = [](int key) { return key % 16; };
Table<hash> table;
#else
Table<[](int key) { return key % 16; }> table;
#endif
#endif
