#pragma once

// Starts a function from which the kernels `faulty_NAME` and `fixed_NAME` are made. They differ only
// where it asks for `Fixed`. `x` holds numbers from -1 to 99, and src/cases.rs has the sizes.
#define CASE(name)                                                              \
    template <bool Fixed> __device__ void name(const int* x, int* out, int n);  \
    extern "C" __global__ void faulty_##name(const int* x, int* out, int n) {   \
        name<false>(x, out, n);                                                 \
    }                                                                           \
    extern "C" __global__ void fixed_##name(const int* x, int* out, int n) {    \
        name<true>(x, out, n);                                                  \
    }                                                                           \
    template <bool Fixed> __device__ void name(const int* x, int* out, int n)

constexpr int BLOCK = 128;
constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

__device__ inline int grid_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Gives every lane of a whole warp the sum of their values.
__device__ inline int warp_sum(int value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}
