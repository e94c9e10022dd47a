// Accesses outside an array, and misaligned ones.

#include "case.cuh"

// The grid is rounded up to whole blocks, and nothing stops the extra threads.
// After https://github.com/risc0/risc0/issues/3803
CASE(tail_unchecked) {
    const int i = grid_index();
    if (Fixed && i >= n) return;
    out[i] = out[i] < 0 ? 0 : out[i] + 1;
}

// Textbook: the check lets one thread too many through.
CASE(off_by_one) {
    const int i = grid_index();
    if (Fixed ? i >= n : i > n) return;
    out[i] = 2 * x[i];
}

// A filter's window is not cut off at the start of the input.
// After https://github.com/ORNL/HeCBench/issues/112
CASE(window_before_start) {
    const int i = grid_index();
    if (i >= n) return;
    int sum = 0;
    for (int k = i - 2; k <= min(i + 2, n - 1); k++) sum += x[Fixed ? max(k, 0) : k];
    out[i] = sum;
}

// The id -1 marks padding, but is used as an index.
// After https://github.com/vllm-project/vllm-gguf-plugin/pull/130
CASE(padding_id) {
    constexpr int ROW = 4;
    const int i = grid_index();
    if (i >= n) return;
    const int expert = x[i];
    if (Fixed && expert < 0) return;
    out[i] = x[expert * ROW + i % ROW];
}

// A product on the way to an index overflows 32 bits.
// After https://github.com/DeepWave-KAUST/sweep/pull/76
CASE(index_overflows) {
    const int i = grid_index();
    if (i >= n) return;
    const int nanoseconds_per_output = 20000 * n;
    const int nanoseconds_per_input = 40000 * n;
    const long long time = Fixed ? (long long)i * nanoseconds_per_output : i * nanoseconds_per_output;
    out[i] = x[time / nanoseconds_per_input];
}

// Values are read in whole groups, but the input is not padded to one.
// After https://github.com/huggingface/candle/pull/2503
CASE(last_group_unpadded) {
    constexpr int GROUP = 32;
    const int first = grid_index() * GROUP;
    if (first >= n) return;
    int largest = 0;
    for (int k = first; k < first + GROUP; k++) largest = max(largest, !Fixed || k < n ? x[k] : 0);
    out[grid_index()] = largest;
}

// Textbook: the output is one row of a larger cache, and the loop runs to a padded width.
CASE(row_of_a_cache) {
    const int padded = (n + WARP - 1) / WARP * WARP;
    for (int i = threadIdx.x; i < (Fixed ? n : padded); i += blockDim.x) out[i] = i < n ? x[i] : 0;
}

// Pairs are loaded as vectors from rows of odd length.
// After https://github.com/apache/tvm/issues/8540
CASE(vector_at_odd_offset) {
    const int row = grid_index();
    if (row >= n / 3) return;
    const int* pair = x + 3 * row + 1;
    const int2 both = Fixed ? make_int2(pair[0], pair[1]) : *reinterpret_cast<const int2*>(pair);
    reinterpret_cast<int2*>(out)[row] = both;
}

// Eight-byte values follow an odd number of four-byte ones in one buffer.
// After https://github.com/taichi-dev/taichi/pull/2863
CASE(wide_after_narrow) {
    extern __shared__ long long packed[];
    int* narrow = reinterpret_cast<int*>(packed);
    long long* wide = reinterpret_cast<long long*>(narrow + BLOCK + (Fixed ? 2 : 1));
    narrow[threadIdx.x] = x[grid_index()];
    wide[threadIdx.x] = (long long)x[grid_index()] << 32;
    __syncthreads();
    out[grid_index()] = narrow[threadIdx.x ^ 1] + int(wide[threadIdx.x ^ 1] >> 32);
}

// Each thread has 32 bins in shared memory, but the bin is masked to 64.
// After https://github.com/ORNL/HeCBench/issues/83
CASE(bin_beyond_table) {
    constexpr int BINS = 32;
    __shared__ unsigned char bins[BINS * BLOCK];
    for (int bin = 0; bin < BINS; bin++) bins[bin * BLOCK + threadIdx.x] = 0;
    for (int i = threadIdx.x; i < n; i += BLOCK) bins[(x[i] & (Fixed ? 31 : 63)) * BLOCK + threadIdx.x]++;
    int fullest = 0;
    for (int bin = 0; bin < BINS; bin++) fullest = max(fullest, bins[bin * BLOCK + threadIdx.x]);
    out[grid_index()] = fullest;
}

// Textbook: the launch gives the size of dynamic shared memory in elements, not in bytes.
CASE(shared_size_in_elements) {
    extern __shared__ int staged[];
    staged[threadIdx.x] = x[grid_index()];
    __syncthreads();
    out[grid_index()] = staged[blockDim.x - 1 - threadIdx.x];
}

// A thread's array of results is shorter than the loops over it.
// After https://github.com/siboehm/SGEMM_CUDA/pull/20
CASE(local_array_too_short) {
    constexpr int EACH = 8;
    int results[Fixed ? EACH : 2] = {};
    for (int k = 0; k < n / EACH; k++) {
        for (int r = 0; r < EACH; r++) results[r] += x[k * EACH + r] * x[grid_index()];
    }
    for (int r = 0; r < EACH; r++) out[grid_index() * EACH + r] = results[r];
}

// Textbook: a tree of sums assumes that the block's size is a power of two.
CASE(tree_beyond_block) {
    constexpr int THREADS = 96;
    __shared__ int sums[THREADS];
    const int t = threadIdx.x;
    sums[t] = x[grid_index()];
    for (int distance = 1; distance < THREADS; distance *= 2) {
        __syncthreads();
        if (t % (2 * distance) == 0 && (!Fixed || t + distance < THREADS)) sums[t] += sums[t + distance];
    }
    if (t == 0) out[blockIdx.x] = sums[0];
}
