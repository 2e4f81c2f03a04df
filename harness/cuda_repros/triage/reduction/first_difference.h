// Prints how often a comparison found its sides equal before it did not, and those two values.
extern "C" int printf(const char*, ...);

template <class T>
auto reduce_print(const T& value, int) -> decltype(void(value % 1)) {
  printf(value < 0 ? " %lld" : " %llu", static_cast<long long>(value));
}
template <class T>
auto reduce_print(const T& value, long) -> decltype(void(static_cast<double>(value))) {
  printf(" %#.17g", static_cast<double>(value));
}
template <class T>
void reduce_print(const T&, ...) {}

template <class A, class B>
bool reduce_note(bool result, bool result_if_equal, const A& a, const B& b) {
  static long long equal = 0;
  if (equal >= 0 && result != result_if_equal) {
    printf("\nREDUCE_DIFFERENCE %lld", equal);
    reduce_print(a, 0);
    reduce_print(b, 0);
    printf("\n");
    equal = -1;
  }
  equal += equal >= 0;
  return result;
}
