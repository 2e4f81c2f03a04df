int main() {
#ifdef SHORT_LITERAL
  float tiny = 0x1.238p-140F;
#else
  float tiny = 0x1.234568p-140F;
#endif
  return tiny > 1;
}
