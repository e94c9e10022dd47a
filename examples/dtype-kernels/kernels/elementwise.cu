#include <cuda_bf16.h>
#include <cuda_fp8.h>

template <class T> __device__ void square(const T* x, T* out, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) out[i] = T(float(x[i]) * float(x[i]));
}

#define SQUARE(T, NAME) \
    extern "C" __global__ void NAME(const T* x, T* out, size_t n) { square(x, out, n); }

SQUARE(float, square_f32)
SQUARE(__nv_bfloat16, square_bf16)
#if __CUDA_ARCH__ >= 890
SQUARE(__nv_fp8_e4m3, square_f8)
#endif
