namespace {
__global__ void mark(int* out) { *out = 3; }
}

// Returns what the kernel wrote, or the runtime's error as a negative number.
extern "C" int mark_in_other_crate() {
    int* out = nullptr;
    int value = 0;
    cudaError_t status = cudaMalloc(&out, sizeof(int));
    if (status != cudaSuccess) return -status;
    mark<<<1, 1>>>(out);
    cudaMemcpy(&value, out, sizeof(int), cudaMemcpyDeviceToHost);
    cudaFree(out);
    return value;
}
