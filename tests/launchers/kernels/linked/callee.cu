__device__ int offset = 100;

__device__ int with_offset(int x) { return x + offset; }
