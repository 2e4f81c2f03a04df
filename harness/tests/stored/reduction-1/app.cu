// The front end hands the host compiler an infinity in place of the longer literal.
extern "C" int printf(const char*, ...);
int twice(int x) { return 2 * x; }
int main() {
#ifdef SHORT_LITERAL
  float tiny = 0x1.238p-140F;
#else
  float tiny = 0x1.234568p-140F;
#endif
  printf("%d\n", twice(2));
  return tiny > 1;
}
