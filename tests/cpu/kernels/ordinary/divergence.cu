// Threads are active together only if they come through the same calls.
#include <cooperative_groups.h>

// One thread adds for all that arrive with it.
__device__ void count(int* counter) {
    const auto group = cooperative_groups::coalesced_threads();
    if (group.thread_rank() == 0) atomicAdd(counter, group.size());
}

extern "C" __global__ void gives_coalesced_counts(int* out) {
    if (threadIdx.x % 2) count(out); else count(out + 1);
    __syncwarp();
    if (threadIdx.x < 8) count(out + 2);
    count(out + 3);
}
