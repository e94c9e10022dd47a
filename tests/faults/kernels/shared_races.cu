// Races in shared memory between the warps of a block.

#include "case.cuh"

// The next tile is loaded while others still read this one.
// After https://github.com/ORNL/HeCBench/issues/253
CASE(tile_reloaded_early) {
    __shared__ int tile[BLOCK];
    const int own = x[grid_index()];
    int smaller = 0;
    for (int start = 0; start < n; start += BLOCK) {
        tile[threadIdx.x] = x[start + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < BLOCK; k++) smaller += tile[k] < own;
        if (Fixed) __syncthreads();
    }
    out[grid_index()] = smaller;
}

// One thread reserves the block's offset, and the others use it at once.
// After https://github.com/ORNL/HeCBench/issues/254
CASE(offset_read_early) {
    __shared__ int offset;
    if (threadIdx.x == 0) offset = 0;
    __syncthreads();
    if (threadIdx.x == BLOCK - 1) offset = x[blockIdx.x] * BLOCK;
    if (Fixed) __syncthreads();
    out[grid_index()] = offset + threadIdx.x;
}

// Counting starts before every bin is cleared.
// After https://github.com/alicevision/popsift/pull/82
CASE(bins_cleared_late) {
    __shared__ int bins[64];
    if (threadIdx.x < 64) bins[threadIdx.x] = 0;
    if (Fixed) __syncthreads();
    atomicAdd(&bins[x[grid_index()] & 63], 1);
    __syncthreads();
    if (threadIdx.x < 64) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

// Thread 0 still adds up one row's products when the others write the next row's.
// After https://github.com/NVIDIA/cuml/pull/6578
CASE(adder_overtaken) {
    __shared__ int products[BLOCK];
    for (int row = 0; row < n / BLOCK; row++) {
        products[threadIdx.x] = x[row * BLOCK + threadIdx.x] * x[grid_index()];
        __syncthreads();
        if (threadIdx.x == 0) {
            int sum = 0;
            for (int k = 0; k < BLOCK; k++) sum += products[k];
            out[blockIdx.x * BLOCK + row] = sum;
        }
        if (Fixed) __syncthreads();
    }
}

// The first warp may clear a slot after another warp has put its sum there.
// After https://github.com/karpathy/llm.c/pull/847
CASE(slots_cleared_late) {
    __shared__ int of_warp[WARP];
    if (threadIdx.x < WARP) of_warp[threadIdx.x] = 0;
    if (Fixed) __syncthreads();
    const int sum = warp_sum(x[grid_index()]);
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = sum;
    __syncthreads();
    out[grid_index()] = warp_sum(of_warp[threadIdx.x % WARP]);
}

template <bool Fixed> __device__ int block_sum(int value, int* of_warp) {
    value = warp_sum(value);
    if (Fixed) __syncthreads();
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    const int lane = threadIdx.x % WARP;
    return warp_sum(lane < BLOCK / WARP ? of_warp[lane] : 0);
}

// A reduction that is right by itself is called twice in a row.
// After https://github.com/pytorch/pytorch/pull/83825
CASE(two_reductions) {
    __shared__ int of_warp[BLOCK / WARP];
    const int value = x[grid_index()];
    const int sum = block_sum<Fixed>(value, of_warp);
    const int squares = block_sum<Fixed>(value * value, of_warp);
    out[grid_index()] = BLOCK * squares - sum * sum;
}

// Every thread adds to one counter, with no atomic.
// After https://github.com/numba/numba/issues/4907
CASE(plain_counter) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    if (x[grid_index()] > 50) {
        if (Fixed) atomicAdd(&count, 1);
        else count += 1;
    }
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = count;
}

// Textbook: a step of a scan reads and writes the same array, with no barrier in between.
CASE(scan_in_place) {
    __shared__ int sums[BLOCK];
    const int t = threadIdx.x;
    sums[t] = x[grid_index()];
    for (int distance = 1; distance < BLOCK; distance *= 2) {
        __syncthreads();
        const int before = t >= distance ? sums[t - distance] : 0;
        if (Fixed) __syncthreads();
        sums[t] += before;
    }
    out[grid_index()] = sums[t];
}

// Textbook: a tile is read by columns as soon as it is written by rows.
CASE(transpose_unsynced) {
    __shared__ int tile[16][17];
    const int left = blockIdx.x * 16;
    const int top = blockIdx.y * 16;
    tile[threadIdx.y][threadIdx.x] = x[(top + threadIdx.y) * n + left + threadIdx.x];
    if (Fixed) __syncthreads();
    out[(left + threadIdx.y) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// The second array in dynamic shared memory starts inside the first. One thread makes both writes to
// each word that they share, so the result is wrong with no race.
// After https://github.com/vllm-project/vllm/pull/12413
CASE(arrays_overlap) {
    extern __shared__ int memory[];
    constexpr int EXPERTS = 160;
    int* starts = memory;
    int* counts = memory + (Fixed ? EXPERTS : blockDim.x);
    for (int e = threadIdx.x; e < EXPERTS; e += blockDim.x) starts[e] = 1000 * e;
    counts[threadIdx.x] = x[grid_index()];
    __syncthreads();
    out[grid_index()] = starts[EXPERTS - 1 - threadIdx.x] + counts[threadIdx.x];
}
