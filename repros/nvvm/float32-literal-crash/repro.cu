// glibc's M_1_PIf32 and its like expand to such a literal under the same condition.
#if __GNUC__ >= 13 && !defined(WORKAROUND)
#define TURNS_PER_RADIAN 0.15915494f32
#else
#define TURNS_PER_RADIAN 0.15915494f
#endif

__global__ void to_turns(float* angle) { angle[threadIdx.x] *= TURNS_PER_RADIAN; }
