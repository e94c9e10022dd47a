extern __device__ int offset;
__device__ int with_offset(int x);
int twice(int x);

static __global__ void store(int* out, int x, long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
    *out = with_offset(x);
}

// Its default stream is the thread's own.
extern "C" void store_twice_with_offset(int* out, int x, long long cycles) {
    store<<<1, 1>>>(out, twice(x), cycles);
}
