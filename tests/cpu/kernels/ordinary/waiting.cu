// Each thread takes its turn after the one with the next index, in its own block or a later one.
extern "C" __global__ void count_down(volatile int* turn, int* order) {
    const int own = blockIdx.x * blockDim.x + threadIdx.x;
    while (*turn != own) {}
    order[own] = atomicAdd(order + gridDim.x * blockDim.x, 1);
    __threadfence();
    *turn = own - 1;
}

// Only the first lane sets what it passes to the shuffle.
extern "C" __global__ void count_warps(int* count) {
    int earlier;
    if (threadIdx.x % 32 == 0) earlier = atomicAdd(count, 1);
    if (__shfl_sync(~0u, earlier, 0) > 1) count[1] = 1;
}
