// Kernels that are also compiled for the CPU, so that the program can run without a GPU.
__constant__ int offset;

extern "C" __global__ void twin(int* out) { out[threadIdx.x] = threadIdx.x + offset; }
