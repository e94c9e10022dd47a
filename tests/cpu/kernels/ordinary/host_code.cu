// Kernels amid host code, and beside others that only a GPU can run.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <iostream>
#include <mma.h>
#include <stdexcept>
#include <vector>

using namespace nvcuda;

static std::vector<float> staging(1024);
const std::vector<int> sizes = {1, 2, 3};
cudaFuncAttributes attributes;

// This would end the tests if it ran.
static int at_start = (abort(), 0);

constexpr int base = 20;

struct Counter {
    int value;

    __device__ int next() const { return value + 1; }

    void upload(int* to) const {
        if (cudaMemcpy(to, &value, sizeof value, cudaMemcpyHostToDevice) != cudaSuccess) {
            throw std::runtime_error("no copy");
        }
    }
};

// meaning.cu has other things by these names.
template <class T> __device__ int table_entry(int at) {
    static const T table[] = {base, base + 1};
    return table[at];
}

__device__ int which_file() { return 2; }

template <bool OnGpu> __device__ int lane_count() {
    int count = 32;
    if constexpr (OnGpu) asm("mov.u32 %0, WARP_SZ;" : "=r"(count));
    asm volatile("" ::: "memory");
    return count;
}

extern "C" __global__ void gives_amid_host_code(int* out) {
    // These are named like the host's variables.
    const int sizes = table_entry<int>(blockDim.x / 32);
    const int at_start = which_file();
    out[0] = sizes + at_start;
    out[1] = Counter{base}.next();
    out[2] = lane_count<false>();
}

extern "C" __global__ void needs_ptx(int* out) { *out = lane_count<true>(); }

struct Accumulator {
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> tile;

    __device__ void clear() { wmma::fill_fragment(tile, 0.0f); }
};

__device__ float cleared() {
    Accumulator sum;
    sum.clear();
    return sum.tile.x[0];
}

extern "C" __global__ void needs_tensor_cores(float* out) { *out = cleared(); }

class Runner {
    cudaStreamAttrValue settings;

  public:
    Runner() : settings{} { cudaSetDevice(0); }
    void run(int* out);
};

void Runner::run(int* out) { gives_amid_host_code<<<1, 32>>>(out); }

int main() try {
    Runner().run(nullptr);
} catch (const std::exception& error) {
    std::cerr << error.what() << std::endl;
}
