// c = a * b for square matrices. Each block holds two tiles in 72 KiB of dynamic shared memory.

constexpr int TILE = 96;           // A block computes TILE by TILE elements of c.
constexpr int SIDE = 16;           // It has SIDE by SIDE threads.
constexpr int EACH = TILE / SIDE;  // So a thread computes EACH by EACH elements.

__device__ void product(const float* a, const float* b, float* c, int n) {
    extern __shared__ float tiles[];
    float* a_tile = tiles;
    float* b_tile = tiles + TILE * TILE;
    float sums[EACH][EACH] = {};
    int top = blockIdx.y * TILE;
    int left = blockIdx.x * TILE;

    for (int offset = 0; offset < n; offset += TILE) {
        // The block's threads load the next pair of tiles together.
        for (int i = threadIdx.y * SIDE + threadIdx.x; i < TILE * TILE; i += SIDE * SIDE) {
            int row = i / TILE;
            int column = i % TILE;
            a_tile[i] = a[(top + row) * n + offset + column];
            b_tile[i] = b[(offset + row) * n + left + column];
        }
        __syncthreads();

        for (int k = 0; k < TILE; k++) {
            for (int y = 0; y < EACH; y++) {
                for (int x = 0; x < EACH; x++) {
                    int row = y * SIDE + threadIdx.y;
                    int column = x * SIDE + threadIdx.x;
                    sums[y][x] += a_tile[row * TILE + k] * b_tile[k * TILE + column];
                }
            }
        }
        // No thread may load the next tiles while another still reads these.
        __syncthreads();
    }

    for (int y = 0; y < EACH; y++) {
        for (int x = 0; x < EACH; x++) {
            int row = top + y * SIDE + threadIdx.y;
            int column = left + x * SIDE + threadIdx.x;
            c[row * n + column] = sums[y][x];
        }
    }
}

extern "C" __global__ void matmul(const float* a, const float* b, float* c, int n) {
    product(a, b, c, n);
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// A real variant would use `wgmma` throughout. This one only shows an instruction that sm_90 lacks.
extern "C" __global__ void matmul_hopper(const float* a, const float* b, float* c, int n) {
    asm volatile("wgmma.fence.sync.aligned;");
    product(a, b, c, n);
}
#endif
