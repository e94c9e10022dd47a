// c = a * b for square matrices. Each block holds two tiles in 72 KiB of dynamic shared memory.
constexpr int TILE = 96, SIDE = 16, EACH = TILE / SIDE;

__device__ void product(const float* a, const float* b, float* c, int n) {
    extern __shared__ float tiles[];
    float *left = tiles, *right = tiles + TILE * TILE, sums[EACH][EACH] = {};
    int top = blockIdx.y * TILE, start = blockIdx.x * TILE;
    for (int offset = 0; offset < n; offset += TILE) {
        for (int i = threadIdx.y * SIDE + threadIdx.x; i < TILE * TILE; i += SIDE * SIDE) {
            left[i] = a[(top + i / TILE) * n + offset + i % TILE];
            right[i] = b[(offset + i / TILE) * n + start + i % TILE];
        }
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            for (int y = 0; y < EACH; y++)
                for (int x = 0; x < EACH; x++)
                    sums[y][x] += left[(y * SIDE + threadIdx.y) * TILE + k] * right[k * TILE + x * SIDE + threadIdx.x];
        __syncthreads();
    }
    for (int y = 0; y < EACH; y++)
        for (int x = 0; x < EACH; x++) c[(top + y * SIDE + threadIdx.y) * n + start + x * SIDE + threadIdx.x] = sums[y][x];
}

extern "C" __global__ void matmul(const float* a, const float* b, float* c, int n) { product(a, b, c, n); }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// A real variant would use `wgmma` throughout; this one shows only an instruction that sm_90 lacks.
extern "C" __global__ void matmul_hopper(const float* a, const float* b, float* c, int n) {
    asm volatile("wgmma.fence.sync.aligned;");
    product(a, b, c, n);
}
#endif
