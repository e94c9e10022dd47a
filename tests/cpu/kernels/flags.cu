// Each of these macros reaches nvcc by another way.
#include <cuda.h>

extern "C" __global__ void gives_flags(int* out) {
    out[0] = LONG_FORM;
    out[1] = IN_A_LIST;
    out[2] = INCLUDED_FIRST;
    out[3] = FORWARDED;
    out[4] = __CUDACC_VER_MAJOR__ >= 12 && CUDA_VERSION >= 12000 ? 2 : 1;
}
