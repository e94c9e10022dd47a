// Kernels with shared memory, for blocks of 256 threads and one thread for each input.

// One barrier, and an output for each thread.
extern "C" __global__ void staged_reverse(const unsigned* in, unsigned* out) {
    __shared__ unsigned tile[256];
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    tile[threadIdx.x] = in[i];
    __syncthreads();
    out[i] = tile[255 - threadIdx.x];
}

// Nine barriers, and one atomic for each block.
extern "C" __global__ void staged_tree_sum(const unsigned* in, unsigned* out) {
    __shared__ unsigned sums[256];
    sums[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
    __syncthreads();
    for (unsigned half = 128; half > 0; half /= 2) {
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
        __syncthreads();
    }
    if (threadIdx.x == 0) atomicAdd(out, sums[0]);
}

// Five shuffles and two barriers. The last block to finish adds up the others' sums.
extern "C" __global__ void staged_last_block(const unsigned* in, unsigned* out) {
    __shared__ unsigned sums[8];
    __shared__ bool is_last;
    unsigned sum = in[blockIdx.x * 256 + threadIdx.x];
    for (unsigned by = 16; by > 0; by /= 2) sum += __shfl_down_sync(~0u, sum, by);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < 8; warp++) sum += sums[warp];
        out[2 + blockIdx.x] = sum;
        __threadfence();
        is_last = atomicAdd(out + 1, 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    for (unsigned at = threadIdx.x; at < gridDim.x; at += 256) atomicAdd(out, out[2 + at]);
}
