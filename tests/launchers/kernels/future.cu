static __global__ void nothing() {}

extern "C" void launch_without_code(cudaStream_t stream) { nothing<<<1, 1, 0, stream>>>(); }
