#if defined(CO_AWAIT)
#include <coroutine>

struct Doubled : std::suspend_never { int value; int await_resume() { return 2 * value; } };
struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
    Doubled await_transform(int value) { return {{}, value}; }
  };
};

Task double_sum(int a, int b, int* out) {
#ifdef WORKAROUND
  const int sum = a + b;
  *out = co_await sum;
#else
  *out = co_await (a + b);
#endif
}
extern "C" int await_sum(int a, int b, int* out) { double_sum(a, b, out); return 0; }

#elif defined(FUNCTION_ADDRESS)
namespace shapes {
struct Square {};
int sides(Square) { return 4; }
}

struct Anything { template <class T> Anything(T) {} };
int sides(Anything) { return 0; }

template <class T> int fallback_sides(T shape) {
#ifdef WORKAROUND
  return ::sides(shape);
#else
  return (&sides)(shape);
#endif
}

extern "C" int call_fallback(int* out) {
  *out = fallback_sides(shapes::Square{});
  return 0;
}

#elif defined(MEMBER_ADDRESS)
struct Counter { int hits = 0; };

int kind(int*) { return 1; }
int kind(int Counter::*) { return 2; }

template <class Base> struct Probe : Base {
#ifdef WORKAROUND
  int address_kind() { return kind(&this->hits); }
#else
  int address_kind() { return kind(&(Base::hits)); }
#endif
};

extern "C" int take_address(int* out) {
  *out = Probe<Counter>().address_kind();
  return 0;
}

#elif defined(DECLTYPE_AUTO)
template <class T> constexpr bool is_reference = false;
template <class T> constexpr bool is_reference<T&> = true;

#ifdef WORKAROUND
template <auto& Setting>
#else
template <decltype(auto) Setting>
#endif
int binds_reference() { return is_reference<decltype(Setting)>; }

constexpr int limit = 8;

extern "C" int pass_limit(int* out) {
  *out = binds_reference<(limit)>();
  return 0;
}

#elif defined(LAMBDA_SUBSCRIPT)
template <class T> T middle(const T* values, int count) {
#ifdef WORKAROUND
  const int index = [&] { return count / 2; }();
  return values[index];
#else
  return values[([&] { return count / 2; }())];
#endif
}

int median(const int* sorted, int count) { return middle(sorted, count); }
#endif
