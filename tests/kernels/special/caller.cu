extern __device__ int factor;
__device__ int scaled(int value);

static __global__ void call_across(int* out) { factor = 6, *out = scaled(7); }
void launch() { call_across<<<1, 1>>>(nullptr); }
