// Reads of memory that nothing has set.

#include "case.cuh"

// Textbook: shared memory is taken to start as zeros.
CASE(bins_never_cleared) {
    __shared__ int bins[16];
    if (Fixed && threadIdx.x < 16) bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[x[grid_index()] & 15], 1);
    __syncthreads();
    if (threadIdx.x < 16) atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

// Textbook: threads beyond the input leave their part of the tile unset, and it is added up.
CASE(tile_partly_loaded) {
    __shared__ int tile[BLOCK];
    const int i = grid_index();
    if (i < n) tile[threadIdx.x] = x[i];
    else if (Fixed) tile[threadIdx.x] = 0;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) tile[threadIdx.x] += tile[threadIdx.x + half];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = tile[0];
}

// A fresh output is scaled by zero instead of being overwritten, which keeps any NaN in it.
// After https://github.com/QMCPACK/qmcpack/pull/2876
CASE(fresh_output_read) {
    float* y = reinterpret_cast<float*>(out);
    const float beta = n < 0;
    const int i = grid_index();
    y[i] = Fixed && beta == 0 ? x[i] : x[i] + beta * y[i];
}

// Textbook: a sum has no first value.
CASE(sum_never_started) {
    int sum;
    if (Fixed) sum = 0;
    for (int i = threadIdx.x; i < n; i += BLOCK) sum += x[i];
    out[grid_index()] = sum;
}
