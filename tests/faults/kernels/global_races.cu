// Races in global memory.

#include "case.cuh"

// The gradient of a gather adds to a row that several threads picked, with no atomic.
// After https://github.com/vgvassilev/clad/pull/1104
CASE(plain_scatter_add) {
    const int i = grid_index();
    int* row = &out[x[i] + 1];
    if (Fixed) atomicAdd(row, i);
    else *row += i;
}

// A row is folded by several blocks, as if `__syncthreads` held them all.
// After https://github.com/Oneflow-Inc/oneflow/pull/903
CASE(barrier_across_blocks) {
    if (Fixed && blockIdx.x > 0) return;
    const int step = Fixed ? blockDim.x : blockDim.x * gridDim.x;
    for (int i = grid_index(); i < n; i += step) out[i] = x[i];
    for (int half = n / 2; half > 0; half /= 2) {
        __syncthreads();
        for (int i = grid_index(); i < half; i += step) out[i] += out[i + half];
    }
}

// A block announces its partial sum with no fence, and the last block adds them all up.
// After https://github.com/NVIDIA/Fuser/pull/2391
CASE(result_without_fence) {
    __shared__ int sum;
    __shared__ bool is_last;
    int* finished = out + 1;
    volatile int* partial = out + 2;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, x[grid_index()]);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        if (Fixed) __threadfence();
        is_last = atomicAdd(finished, 1) == gridDim.x - 1;
        if (Fixed) __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x) atomicAdd(out, partial[threadIdx.x]);
}

// Textbook: a stencil writes into the array that its neighbours read.
CASE(stencil_in_place) {
    const int i = grid_index();
    const int* old = Fixed ? x : out;
    if (i > 0 && i < n - 1) out[i] = (old[i - 1] + old[i + 1]) / 2 + x[i];
}

// Textbook: the first thread clears the total while other blocks add to it. The host can do that.
CASE(total_cleared_in_kernel) {
    if (!Fixed && grid_index() == 0) *out = 0;
    __syncthreads();
    const int sum = warp_sum(x[grid_index()]);
    if (threadIdx.x % WARP == 0) atomicAdd(out, sum);
}

// Textbook: only the flat index is checked, so threads beyond a row's end write into the next row.
CASE(column_unchecked) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int i = row * n + column;
    if (Fixed ? row < n && column < n : i < n * n) out[i] = x[i] + row;
}
