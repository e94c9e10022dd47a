// Two steps for a graph to replay, each with one thread for each element.

extern "C" __global__ void twice(unsigned* x) {
    x[threadIdx.x] *= 2;
}

extern "C" __global__ void plus(unsigned amount, unsigned* x) {
    x[threadIdx.x] += amount;
}
