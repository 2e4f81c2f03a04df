extern "C" __global__ void compare_twice(unsigned* data) {
  asm volatile("{ .reg .b32 thread, value, x, mask, a, b; .reg .b64 own; .reg .pred first, second;\n"
      "mov.b64 own, %0; cvta.to.global.u64 own, own;\n"
      "mov.u32 thread, %%tid.x; mad.wide.u32 own, thread, 12, own;\n"
      "ld.global.b32 x, [own];\n"
      "ld.global.b8 a, [own + 8]; setp.ne.b32 first, a, 0;\n"
      "ld.global.b8 b, [own + 9]; setp.ne.b32 second, b, 0;\n"
      "neg.s32 value, 0;\n"
      "set.eq.and.u32.u32 mask, value, x, first;\n"
      "set.eq.and.u32.u32 value, mask, value, second;\n"
      "st.global.b32 [own + 4], value; }"
      :: "l"(data) : "memory");
}
