// Adds up a window of values, each multiplied by one of four weights in turn.

struct Window {
    unsigned start;
    unsigned len;
};

__constant__ int weights[4];

namespace reduce {

template <class T, int Block>
__global__ void __launch_bounds__(Block) weighted_sum(Window window, const T* values, T* total) {
    __shared__ T partial[Block];
    unsigned i = blockIdx.x * Block + threadIdx.x;
    partial[threadIdx.x] = i < window.len ? values[window.start + i] * weights[i % 4] : 0;

    // Each round adds the upper half of the sums that are left to the lower half.
    for (int half = Block / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

}
