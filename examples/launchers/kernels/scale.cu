__global__ void scale(float* x, float by, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= by;
}

// Returns the number of blocks that it launched.
extern "C" int launch_scale(float* x, float by, int n, int threads, cudaStream_t stream) {
    int blocks = (n + threads - 1) / threads;
    scale<<<blocks, threads, 0, stream>>>(x, by, n);
    return blocks;
}
