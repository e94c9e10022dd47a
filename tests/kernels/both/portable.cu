// Kernels for the GPU and the CPU alike. Each reads and writes 1024 elements, in 4 blocks of 256.
#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stdio.h>

#define T (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define I (T + 256 * (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)))
#define INTS(name) extern "C" __global__ void ints_##name(const unsigned* in, unsigned* out)
#define FLOATS(name) extern "C" __global__ void floats_##name(const float* in, float* out)
constexpr unsigned ALL = ~0u;

__constant__ unsigned table[4] = {3, 5, 7, 11};
__device__ unsigned bias = 9;
extern __shared__ unsigned scratch[];

template <class V> __device__ V warp_sum(V value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(ALL, value, step);
    return value;
}

INTS(indices) { out[I] = threadIdx.x | threadIdx.y << 8 | threadIdx.z << 12 | blockIdx.y << 16 | blockIdx.z << 20 | gridDim.x << 24; }
INTS(tree_sum) {
    __shared__ unsigned sums[256], total;
    sums[T] = in[I];
    for (unsigned half = 128; __syncthreads(), half > 0; half /= 2)
        if (T < half) sums[T] += sums[T + half];
    if (T == 0) total = sums[0];
    __syncthreads();
    out[I] = total;
}
INTS(warp_sum) { out[I] = warp_sum(in[I]); }
INTS(block_scan) {
    scratch[T] = in[I];
    for (unsigned step = 1; step < 256; step *= 2) {
        __syncthreads();
        unsigned earlier = T >= step ? scratch[T - step] : 0;
        __syncthreads();
        scratch[T] += earlier;
    }
    out[I] = scratch[T];
}
INTS(warp_scan) {
    unsigned sum = in[I];
    for (unsigned step = 1; step < 32; step *= 2) {
        unsigned earlier = __shfl_up_sync(ALL, sum, step);
        if (T % 32 >= step) sum += earlier;
    }
    out[I] = sum;
}
INTS(transpose) {
    __shared__ __align__(16) unsigned tile[16][17];
    tile[T / 16][T % 16] = in[I];
    __syncthreads();
    out[I] = tile[T % 16][T / 16];
}
INTS(histogram) {
    __shared__ unsigned counts[16];
    if (T < 16) counts[T] = 0;
    __syncthreads();
    atomicAdd(&counts[in[I] % 16], 1);
    __syncthreads();
    if (T < 16) atomicAdd(&out[T], counts[T]);
}
INTS(early_return) {
    if (T < 40 || T >= 200) return;
    scratch[T] = in[I];
    __syncthreads();
    out[I] = scratch[239 - T];
}
INTS(partial_warp) {
    unsigned mask = __ballot_sync(ALL, T % 32 < 20);
    if (T % 32 < 20) out[I] = __shfl_sync(mask, in[I], (T + 7) % 20) + __popc(__ballot_sync(mask, in[I] & 1));
}
INTS(halves_of_a_warp) {
    if (T % 32 < 16) out[I] = __shfl_sync(0xffff, in[I], 3);
    else out[I] = __reduce_max_sync(0xffff0000, in[I]);
}
INTS(segments) {
    out[I] = __shfl_down_sync(ALL, in[I], 3, 8) ^ 3 * __shfl_up_sync(ALL, in[I], 2, 4) ^ 5 * __shfl_xor_sync(ALL, in[I], 9, 8)
           ^ 7 * __shfl_sync(ALL, in[I], 21, 16) ^ unsigned(__shfl_sync(ALL, 1ull * in[I] << 20, 1) >> 30);
}
INTS(votes) { out[I] = __ballot_sync(ALL, in[I] & 2) + __any_sync(ALL, in[I] % 32 == 0) + 2 * __all_sync(ALL, in[I] % 32); }
INTS(matches) { out[I] = __match_any_sync(ALL, in[I] % 5) + __reduce_add_sync(ALL, in[I]) + __reduce_or_sync(ALL, in[I] & in[T] & 0xf0f); }
INTS(counting_barriers) {
    unsigned odd = __syncthreads_count(in[I] & 1), any = __syncthreads_or(in[I] % 300 == 0);
    out[I] = odd + 1000 * any + 2000 * __syncthreads_and(in[I] % 300);
}
INTS(syncwarp) {
    scratch[T] = in[I];
    __syncwarp();
    out[I] = scratch[T ^ 31];
}
INTS(atomics) {
    atomicMax(out, in[I]), atomicOr(out + 1, in[I] & 0x1111), atomicXor(out + 2, in[I]), atomicSub(out + 3, in[I]);
    atomicInc(out + 4, 99), atomicDec(out + 5, 99), atomicMin((int*)out + 6, int(in[I])), atomicCAS(out + 7, 0, 5);
}
INTS(bits) {
    unsigned x = in[I], y = in[T];
    out[I] = __brev(x) + __clz(x >> 9) + __ffs(x << 4) + __umulhi(x, y) + __mulhi(x, y) + __byte_perm(x, y, 0x5173)
           + __funnelshift_l(x, y, x) + __dp4a(int(x), int(y), 1) + __mul24(x, y) + __sad(x, y, 2) + min(x, y) + max(int(x), -5);
}
INTS(variables) { out[I] = in[I] * table[T % 4] + bias; }
INTS(vectors) {
    if (I >= 256) return;
    uint4 v = reinterpret_cast<const uint4*>(in)[I];
    reinterpret_cast<uint4*>(out)[I] = make_uint4(v.w, v.z + reinterpret_cast<uchar4&>(v.x).y, v.y, v.x);
}
INTS(roundings) {
    float x = __uint_as_float(in[I] & 0xc7ffffff | 0x30000000);
    out[I] = __half_as_ushort(__float2half(x)) + 3 * __bfloat16_as_ushort(__float2bfloat16(x)) + 7 * __nv_fp8_e4m3(x).__x
           + 11 * __nv_fp8_e5m2(x).__x + unsigned(__float2int_rn(x * 1e6f)) + __float2uint_rd(x);
}

FLOATS(tiled_product) {
    __shared__ float a[16][16], b[16][16];
    a[T / 16][T % 16] = in[I], b[T / 16][T % 16] = in[1023 - I];
    __syncthreads();
    for (int k = 0; k < 16; k++) out[I] += a[T / 16][k] * b[k][T % 16];
}
FLOATS(softmax) { out[I] = __expf(in[I]) / warp_sum(expf(in[I])); }
FLOATS(functions) {
    float x = in[I];
    out[I] = sinf(x) + cospif(x) + tanhf(x) + erff(x) + normcdff(x) + rsqrtf(2 + x) + logf(2 + x) + powf(2 + x, x) + fmaf(x, x, 1) + __saturatef(x);
}
FLOATS(doubles) { out[I] = sqrt(warp_sum(double(in[I]) * in[I])) + rint(10.0 * in[I]); }
FLOATS(atomic_sum) { atomicAdd(out + T % 8, in[I]); }
FLOATS(half) {
    __half x = in[I], y = in[T];
    out[I] = __half2float(__hfma(x, y, __hmax(x, y))) + __high2float(__hmul2(__floats2half2_rn(1, in[I]), __half2half2(y)));
}
FLOATS(bfloat16) {
    __nv_bfloat16 x = in[I], y = in[T];
    out[I] = float(x * y) + float(__habs(x - y)) + (x < y);
}

enum class Mode { Keep, Negate };
namespace nested {
template <Mode M, class V> __global__ void apply(V value, const V& extra, V* out) { *out = (M == Mode::Keep ? value : -value) + extra; }
__global__ void which(int* out) { *out = 1; }
__global__ void which(float* out) { *out = 2; }
}
void launch(cudaStream_t stream) {
    nested::apply<Mode::Negate><<<1, 1, 0, stream>>>(1, 2, (int*)nullptr);
    cudaDeviceSynchronize();
}

extern "C" __global__ void __launch_bounds__(64) checked(const int* in) {
    __syncthreads();
    if (in[threadIdx.x] == 7) printf("thread %u saw seven\n", threadIdx.x);
    assert(in[threadIdx.x] != 13 || blockIdx.y == 0);
}

extern "C" __global__ void active_lanes(unsigned* out) {
    if (threadIdx.x % 3 == 0) out[threadIdx.x] = __activemask();
}

extern "C" __global__ void divergent(int mode) {
    if (threadIdx.x != 5) __syncwarp(mode == 0 ? ~0u : mode == 1 ? ~32u : 1);
    if (threadIdx.x == 5) __syncthreads();
    else __syncthreads();
}

#ifndef PTX_CPU
extern "C" __global__ void only_on_the_gpu(unsigned* out) { asm("mov.u32 %0, %%smid;" : "=r"(*out)); }
#endif
