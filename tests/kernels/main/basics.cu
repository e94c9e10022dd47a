#include <cstdint>

extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

// Has C++ linkage, and lacks a `const`.
__global__ void copy_or_zero(int* from, int* to) { to[threadIdx.x] = from ? from[threadIdx.x] : 0; }

#define ADD(T, NAME) \
    extern "C" __global__ void NAME(const T* a, T b, T* out) { out[threadIdx.x] = a[threadIdx.x] + b; }
ADD(float, add_f32)
ADD(int64_t, add_i64)

extern "C" __global__ void cast_f32_i32(const float* in, int* out) { *out = *in; }
extern "C" __global__ void cast_u8_f64(const uint8_t* in, double* out) { *out = *in; }

extern "C" __global__ void decode_u16(const uint16_t* in, float* out) { *out = *in; }
extern "C" __global__ void decode_i8(const int8_t* in, float* out) { *out = *in; }

__global__ void overloaded(float* x) { *x = 32; }
__global__ void overloaded(double* x) { *x = 64; }

namespace reduce {
template <class T, int Count = 4> __global__ void sum(const T* in, T* out) {
    for (int i = 0; i < Count; i++) *out += in[i];
}
template <class T> __global__ void never_instantiated(T*) {}
}
void launched_from_host() { reduce::sum<float, 2><<<1, 1>>>(nullptr, nullptr); }

struct Pixel { float gain; unsigned width; };
struct Image { Pixel first; const float* data; };
extern "C" __global__ void shade(Image image, Pixel* out) { *out = {image.first.gain * *image.data, image.first.width}; }

__constant__ float coeff[4];
__constant__ const int limit = 7;
__device__ unsigned counter;
__managed__ int shared_with_host = 5;
extern "C" __global__ void apply_coeff(float* out) {
    out[threadIdx.x] = coeff[threadIdx.x] * shared_with_host + limit;
    atomicAdd(&counter, 1);
}

extern "C" __global__ void twin(int* out) { *out = 1; }

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void from_hopper_on(int* out) { *out = 90; }
extern "C" __global__ void shifting(long long) {}
#else
extern "C" __global__ void shifting(int) {}
#endif

extern "C" __global__ void unreadable(long double*, int* out, struct Vague* vague) { *out = 3; }

#define TEN(P) int P##0, int P##1, int P##2, int P##3, int P##4, int P##5, int P##6, int P##7, int P##8, int P##9
extern "C" __global__ void many(TEN(a), TEN(b), TEN(c), int* out) { *out = a0 + 100 * c2 + 10000 * c9; }
