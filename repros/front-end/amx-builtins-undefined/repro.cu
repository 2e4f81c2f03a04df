#ifdef __x86_64__
#ifdef WORKAROUND
#include <xmmintrin.h>
#else
#include <immintrin.h>
#endif

float first_lane(const float* values) { return _mm_cvtss_f32(_mm_loadu_ps(values)); }
#endif
