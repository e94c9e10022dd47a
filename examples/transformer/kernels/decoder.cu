// The kernels of a decoder that takes one token at a time. What each needs is its contract in
// src/kernels.rs.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

struct Sum {
    __device__ float operator()(float a, float b) const { return a + b; }
};

struct Largest {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Combine> __device__ float over_warp(float value, Combine combine) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    return value;
}

// Gives every thread of a block of whole warps the combination of all their values.
template <class Combine> __device__ float over_block(float value, Combine combine) {
    __shared__ float of_warp[WARP];
    value = over_warp(value, combine);
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (unsigned warp = 1; warp < blockDim.x / WARP; warp++) value = combine(value, of_warp[warp]);
    // The next call may overwrite the array only when all have read it.
    __syncthreads();
    return value;
}

// Turns scores into probabilities, with all the threads of a block.
__device__ void softmax_by_block(float* x, size_t n) {
    float largest = -INFINITY;
    for (size_t i = threadIdx.x; i < n; i += blockDim.x) largest = fmaxf(largest, x[i]);
    largest = over_block(largest, Largest());
    float sum = 0;
    for (size_t i = threadIdx.x; i < n; i += blockDim.x) sum += x[i] = expf(x[i] - largest);
    sum = over_block(sum, Sum());
    for (size_t i = threadIdx.x; i < n; i += blockDim.x) x[i] /= sum;
}

extern "C" __global__ void embed(const float* tokens, const float* positions, size_t token,
                                 size_t position, float* x, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < width) x[i] = tokens[token * width + i] + positions[position * width + i];
}

extern "C" __global__ void rms_norm(const float* x, const float* gain, float* out, size_t n) {
    float squares = 0;
    for (size_t i = threadIdx.x; i < n; i += blockDim.x) squares += x[i] * x[i];
    float scale = rsqrtf(over_block(squares, Sum()) / n + 1e-5f);
    for (size_t i = threadIdx.x; i < n; i += blockDim.x) out[i] = x[i] * scale * gain[i];
}

// Each block is one warp, and takes one row.
extern "C" __global__ void project(const float* matrix, const float* x, float* out, size_t columns,
                                   bool accumulate) {
    size_t row = blockIdx.x;
    float sum = 0;
    for (size_t i = threadIdx.x; i < columns; i += WARP) sum += matrix[row * columns + i] * x[i];
    sum = over_warp(sum, Sum());
    if (threadIdx.x == 0) out[row] = accumulate ? out[row] + sum : sum;
}

// Each block takes one head. The caches have a row of all heads for each of `len` positions.
extern "C" __global__ void attend(const float* query, const float* keys, const float* values,
                                  float* out, int heads, int head_size, long long len) {
    extern __shared__ float scores[];
    size_t width = size_t(heads) * head_size;
    size_t head = size_t(blockIdx.x) * head_size;
    for (size_t t = threadIdx.x; t < size_t(len); t += blockDim.x) {
        float dot = 0;
        for (int i = 0; i < head_size; i++) dot += query[head + i] * keys[t * width + head + i];
        scores[t] = dot * rsqrtf(head_size);
    }
    softmax_by_block(scores, len);
    __syncthreads();
    for (size_t i = threadIdx.x; i < size_t(head_size); i += blockDim.x) {
        float sum = 0;
        for (size_t t = 0; t < size_t(len); t++) sum += scores[t] * values[t * width + head + i];
        out[head + i] = sum;
    }
}

extern "C" __global__ void swiglu(const float* gate, float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= gate[i] / (1 + expf(-gate[i]));
}

extern "C" __global__ void softmax(float* x, size_t n) { softmax_by_block(x, n); }
