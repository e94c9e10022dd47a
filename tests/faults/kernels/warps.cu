// Wrong beliefs about warps, masks and barriers.

#include "case.cuh"

// The last steps of a sum trust the warp to run in lockstep.
// After https://github.com/torch/cutorch/pull/739
CASE(lockstep_sum) {
    __shared__ int partial[BLOCK];
    const int t = threadIdx.x;
    partial[t] = x[grid_index()];
    __syncthreads();
    if (t < 64) partial[t] += partial[t + 64];
    __syncthreads();
    if (t >= WARP) return;
    volatile int* sums = partial;
    for (int distance = WARP; distance > 0; distance /= 2) {
        const int sum = sums[t] + sums[t + distance];
        if (Fixed) __syncwarp();
        sums[t] = sum;
        if (Fixed) __syncwarp();
    }
    if (t == 0) out[blockIdx.x] = sums[0];
}

// One lane updates the warp's result, and the others read it with no warp barrier.
// After https://github.com/kokkos/kokkos/pull/6630
CASE(lane_read_early) {
    __shared__ int results[BLOCK];
    results[threadIdx.x] = x[grid_index()];
    __syncthreads();
    const int first = threadIdx.x / WARP * WARP;
    if (threadIdx.x == first) results[first] += results[first + 1] + 1;
    if (Fixed) __syncwarp();
    out[grid_index()] = results[first];
}

// The largest of eleven values takes in those of lanes that are not in the mask.
// After https://github.com/apache/tvm/issues/12274
CASE(value_from_idle_lane) {
    constexpr int COLUMNS = 11;
    const int lane = threadIdx.x % WARP;
    const unsigned mask = __ballot_sync(ALL_LANES, lane < COLUMNS);
    if (lane >= COLUMNS) return;
    int largest = x[grid_index()] - 100;
    for (int distance = 8; distance > 0; distance /= 2) {
        const int other = __shfl_down_sync(mask, largest, distance);
        if (!Fixed || lane + distance < COLUMNS) largest = max(largest, other);
    }
    if (lane == 0) out[grid_index() / WARP] = largest;
}

// The mask of a group of eight lanes is that of another group.
// After https://github.com/kokkos/kokkos/issues/1958
CASE(mask_of_other_lanes) {
    constexpr int WIDTH = 8;
    const int lane = threadIdx.x % WARP;
    const int group = Fixed ? lane / WIDTH : lane % (WARP / WIDTH);
    const unsigned mask = 0xffu << group * WIDTH;
    int sum = x[grid_index()];
    for (int distance = 1; distance < WIDTH; distance *= 2) sum += __shfl_xor_sync(mask, sum, distance);
    out[grid_index()] = sum;
}

// Lanes without an element skip the shuffles, and wait at a barrier for those that wait for them.
// After https://github.com/uzh-rpg/vilib/pull/5
CASE(shuffle_skipped) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    const int i = grid_index();
    if (Fixed || i < n) {
        const int sum = warp_sum(i < n ? x[i] : 0);
        if (threadIdx.x % WARP == 0) atomicAdd(&total, sum);
    }
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = total;
}

// Only some warps pass a barrier, so from then on they are one barrier ahead of the others.
// After https://github.com/ggml-org/llama.cpp/pull/13469
CASE(barrier_for_some_warps) {
    __shared__ int values[BLOCK];
    const int t = threadIdx.x;
    const bool combines = t / WARP % 2 == 0;
    values[t] = x[grid_index()];
    __syncthreads();
    const int sum = values[t] + values[(t + 2 * WARP) % BLOCK];
    if (Fixed) __syncthreads();
    if (combines) {
        if (!Fixed) __syncthreads();
        values[t] = sum;
    }
    __syncthreads();
    out[grid_index()] = values[BLOCK - 1 - t];
}

// A loop has barriers in it, but some threads leave it one round before the others.
// After https://github.com/llnl/RAJA/pull/559
CASE(barrier_in_uneven_loop) {
    __shared__ int values[BLOCK];
    const int t = threadIdx.x;
    int sum = 0;
    for (int i = t; (Fixed ? i - t : i) < n; i += BLOCK) {
        values[t] = i < n ? x[i] : 0;
        __syncthreads();
        sum += values[t / 2];
        __syncthreads();
    }
    values[t] = sum;
    __syncthreads();
    out[grid_index()] = values[BLOCK - 1 - t];
}
