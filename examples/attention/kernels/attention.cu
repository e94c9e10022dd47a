#include <cuda_fp16.h>

// out = softmax(q k^T / sqrt(Head)) v, for `len` rows of `Head` elements.
// Each thread owns one query, and a block of `Tile` threads walks the keys a tile at a time.
template <class T, int Head, int Tile>
__global__ void __launch_bounds__(Tile) attn(const T* q, const T* k, const T* v, T* out, int len) {
    __shared__ float keys[Tile][Head];
    __shared__ float values[Tile][Head];
    const int row = blockIdx.x * Tile + threadIdx.x;

    // The sums so far are scaled by the largest score so far, so that no exponential overflows.
    float sums[Head] = {};
    float total = 0;
    float largest = -INFINITY;
    for (int start = 0; start < len; start += Tile) {
        const int own_key = start + threadIdx.x;
        for (int i = 0; i < Head && own_key < len; i++) {
            keys[threadIdx.x][i] = float(k[own_key * Head + i]);
            values[threadIdx.x][i] = float(v[own_key * Head + i]);
        }
        __syncthreads();

        for (int key = 0; row < len && key < min(Tile, len - start); key++) {
            float score = 0;
            for (int i = 0; i < Head; i++) score += float(q[row * Head + i]) * keys[key][i];
            score /= sqrtf(Head);

            const float rescale = expf(fminf(largest - score, 0));
            largest = fmaxf(largest, score);
            const float weight = expf(score - largest);
            total = total * rescale + weight;
            for (int i = 0; i < Head; i++) sums[i] = sums[i] * rescale + weight * values[key][i];
        }
        __syncthreads();
    }
    for (int i = 0; i < Head && row < len; i++) out[row * Head + i] = T(sums[i] / total);
}
