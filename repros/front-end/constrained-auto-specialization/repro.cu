template <class T>
concept Narrow = sizeof(T) <= 4;

template <auto Value>
struct Words {
  static constexpr int count = 2;
};

#ifdef WORKAROUND
template <auto Value>
  requires Narrow<decltype(Value)>
#else
template <Narrow auto Value>
#endif
struct Words<Value> {
  static constexpr int count = 1;
};

static_assert(Words<1>::count == 1 && Words<1LL>::count == 2);
