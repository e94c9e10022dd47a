#include <cub/device/device_reduce.cuh>

// CUB has one function for both calls, and takes a null `scratch` for the question of its size.
// Two launchers keep them apart.

extern "C" cudaError_t sum_scratch_size(size_t* bytes, int n) {
    return cub::DeviceReduce::Sum(nullptr, *bytes, (const int*)nullptr, (int*)nullptr, n);
}

extern "C" cudaError_t sum(unsigned char* scratch, size_t bytes, const int* x, int* total, int n,
                           cudaStream_t stream) {
    // An empty buffer is a null pointer. CUB would report success, and leave `total` as it was.
    if (!scratch) return cudaErrorInvalidValue;
    return cub::DeviceReduce::Sum(scratch, bytes, x, total, n, stream);
}
