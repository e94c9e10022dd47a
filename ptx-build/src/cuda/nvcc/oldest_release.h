// Preprocesses to the oldest CUDA 13 whose headers accept this compiler and its C library. The
// limits are those in each release's crt/host_config.h and crt/math_functions.h.
#include <limits.h>
#if __GNUC__ >= 16 || __clang_major__ >= 22
13.4
#elif __GLIBC_MINOR__ >= 42 || _MSC_VER >= 1950
13.2
#elif __clang_major__ >= 21
13.1
#else
13.0
#endif
