__device__ int factor;
__device__ int scaled(int value) { return value * factor; }
