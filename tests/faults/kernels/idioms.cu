// Ordinary, correct CUDA that looks like a fault. The CPU target must not report it.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include "case.cuh"

namespace cg = cooperative_groups;

// Each has four blocks, and leaves the sum of `x` in `out[0]`, which starts as 0 like the rest.
#define IDIOM(name) extern "C" __global__ void sound_##name(const int* x, int* out, int n)

// One lane reserves room for its group. In the others, `first` is unset when it is shuffled.
IDIOM(aggregated_atomic) {
    atomicAdd(out, x[grid_index()]);
    if (x[grid_index()] % 2 == 0) return;
    const cg::coalesced_group group = cg::coalesced_threads();
    int first;
    if (group.thread_rank() == 0) first = atomicAdd(&out[1], group.size());
    const int slot = group.shfl(first, 0) + group.thread_rank();
    const int earlier_owners = atomicAdd(&out[2 + slot], 1);
    atomicAdd(out, earlier_owners);
}

// One thread takes the lock, and barriers extend it to the block.
IDIOM(block_holds_a_lock) {
    int* lock = &out[1];
    int* sums = &out[2];
    if (threadIdx.x == 0) {
        while (atomicCAS(lock, 0, 1)) {}
        __threadfence();
    }
    __syncthreads();
    const int before = sums[threadIdx.x];
    sums[threadIdx.x] = before + x[grid_index()];
    atomicAdd(out, sums[threadIdx.x] - before);
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicExch(lock, 0);
    }
}

__device__ unsigned finished_blocks;

// The last block reads plainly what atomics made, with no fence of its own, and resets the counter.
IDIOM(last_block_resets) {
    __shared__ bool is_last;
    atomicAdd(&out[1], x[grid_index()]);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicInc(&finished_blocks, gridDim.x) == gridDim.x - 1;
    __syncthreads();
    if (is_last && threadIdx.x == 0) {
        out[0] = out[1];
        finished_blocks = 0;
    }
}

// The flag and the value share a word, so they need no fence.
IDIOM(flag_inside_the_value) {
    if (threadIdx.x > 0) return;
    int sum = 0;
    for (int k = 0; k < BLOCK; k++) sum += x[grid_index() + k];
    volatile int* prefixes = &out[1];
    int before = blockIdx.x == 0;
    while (!(before & 1)) before = prefixes[blockIdx.x - 1];
    sum += before >> 1;
    prefixes[blockIdx.x] = 2 * sum + 1;
    if (blockIdx.x == gridDim.x - 1) out[0] = sum;
}

// A plain read looks at a slot before `atomicCAS` claims it.
IDIOM(hash_table) {
    constexpr int SLOTS = 128;
    int* keys = &out[1];
    const int key = x[grid_index()] + 2;
    for (int slot = key * 7 % SLOTS;; slot = (slot + 1) % SLOTS) {
        int found = keys[slot];
        if (found == 0) found = atomicCAS(&keys[slot], 0, key);
        if (found == 0 || found == key) break;
    }
    atomicAdd(out, key - 2);
}

// Three threads store the same value into each word of a tile with its halo.
IDIOM(halo_loaded_twice) {
    __shared__ int tile[BLOCK + 2];
    for (int k = 0; k < 3; k++) tile[threadIdx.x + k] = x[min(grid_index() + k, n - 1)];
    __syncthreads();
    atomicAdd(out, tile[threadIdx.x]);
}

// Points are copied whole, though their `w` is never set.
IDIOM(three_of_four) {
    __shared__ int4 points[BLOCK];
    int4& own = points[threadIdx.x];
    own.x = own.y = own.z = x[grid_index()];
    __syncthreads();
    const int4 other = points[BLOCK - 1 - threadIdx.x];
    atomicAdd(out, other.x + other.y - other.z);
}

// A tile with two dimensions is filled as if it had one.
IDIOM(tile_filled_flat) {
    __shared__ int tile[8][16];
    (&tile[0][0])[threadIdx.x] = x[grid_index()];
    __syncthreads();
    atomicAdd(out, tile[threadIdx.x % 8][threadIdx.x / 8]);
}

// Half of the threads return after their write, which the barrier still orders.
IDIOM(return_before_barrier) {
    __shared__ int values[BLOCK];
    values[threadIdx.x] = x[grid_index()];
    if (threadIdx.x >= BLOCK / 2) return;
    __syncthreads();
    atomicAdd(out, values[threadIdx.x] + values[threadIdx.x + BLOCK / 2]);
}

// Upper lanes shuffle from lanes that are gone, but only lane 0's sum is used.
IDIOM(half_a_warp) {
    if (threadIdx.x % WARP >= 16) return;
    int sum = x[grid_index()] + x[grid_index() + 16];
    for (int distance = 8; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffff, sum, distance);
    if (threadIdx.x % WARP == 0) atomicAdd(out, sum);
}

IDIOM(copied_by_the_block) {
    __shared__ int tile[BLOCK];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, tile, x + blockIdx.x * BLOCK, sizeof tile);
    cg::wait(block);
    atomicAdd(out, tile[BLOCK - 1 - threadIdx.x]);
}

// The pointer is rounded up as a number, so it comes from no array that the compiler knows.
IDIOM(aligned_by_hand) {
    __shared__ char bytes[BLOCK * sizeof(int) + 32];
    int* values = reinterpret_cast<int*>((size_t(bytes + 3) + 15) / 16 * 16);
    values[threadIdx.x] = x[grid_index()];
    __syncthreads();
    if (threadIdx.x >= BLOCK / 4) return;
    const int4 four = reinterpret_cast<int4*>(values)[threadIdx.x];
    atomicAdd(out, four.x + four.y + four.z + four.w);
}
