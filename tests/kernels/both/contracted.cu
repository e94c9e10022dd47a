// Kernels for the tests of contracts and of generic code.

extern "C" __global__ void axpy(float a, const float* x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

struct Extents { int rows; unsigned char sides[2]; };

// Tells the launch's sizes, and what the contract computed.
extern "C" __global__ void tell_sizes(Extents, long long, unsigned char computed, const float*, unsigned* out) {
    if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z > 0) return;
    unsigned told[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z, computed};
    for (int i = 0; i < 7; i++) out[i] = told[i];
}

// Clears the chosen elements that are the first, or all `n` if there is no choice.
extern "C" __global__ void clear(float* x, const unsigned* chosen, int count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (!chosen && i < n) x[i] = 0;
    if (chosen && i == 0) for (int j = 0; j < count; j++) if (chosen[j] == 0) x[0] = 0;
}

extern "C" __global__ void mark_if(bool wanted, unsigned* out) {
    if (wanted) out[0] = 1;
}

template <class T> __device__ void count_up(T* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i;
}
extern "C" __global__ void count_up_u32(unsigned* out, int n) { count_up(out, n); }
extern "C" __global__ void count_up_f64(double* out, int n) { count_up(out, n); }

using u64 = unsigned long long;

// Tells the launch's sizes, what the contract computed, and its own arguments.
template <int Tile, bool Wide> __global__ void tell_tiles(u64 computed, u64, u64, u64* out) {
    if (blockIdx.x + threadIdx.x > 0) return;
    u64 told[] = {gridDim.x, blockDim.x, computed, 2 * Tile + Wide};
    for (int i = 0; i < 4; i++) out[i] = told[i];
}
#define TELL_TILES(...) template __global__ void tell_tiles<__VA_ARGS__>(u64, u64, u64, u64*);
TELL_TILES(8, false) TELL_TILES(8, true) TELL_TILES(24, false)
