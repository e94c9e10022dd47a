#include <field.cuh>

#define BINS 13

struct Hash { field::Fp factor, offset; };

extern "C" __global__ void histogram(Hash hash, const field::Fp* keys, unsigned* counts, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&counts[multiply_add(hash.factor, keys[i], hash.offset).value % BINS], 1);
}
