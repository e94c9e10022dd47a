#include "detail/unrolled.cuh"

template <class T, int Count> __global__ void scale(T factor, T* values) {
    unrolled<Count>([&](int i) { values[threadIdx.x * Count + i] *= factor; });
}
