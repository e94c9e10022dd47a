struct Wide { int words[1200]; };
__device__ int fills;

extern "C" __global__ void fill(short value, int* out) { out[threadIdx.x] = value, fills = 1; }
extern "C" __global__ void fill_wide(Wide wide, int* out) { *out = wide.words[1199]; }
