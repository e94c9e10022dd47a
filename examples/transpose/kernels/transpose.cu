// A block of `Tile` by `Step` threads moves one tile through shared memory, so that both its reads
// and its writes run along rows.
template <int Tile, int Step> __global__ void transpose(const float* x, float* out, unsigned n) {
    // The extra column spreads each column of the tile over the banks.
    __shared__ float tile[Tile][Tile + 1];
    unsigned left = blockIdx.x * Tile;
    unsigned top = blockIdx.y * Tile;
    unsigned column = threadIdx.x;

#pragma unroll
    for (int pass = 0; pass < Tile / Step; pass++) {
        unsigned row = pass * Step + threadIdx.y;
        if (top + row < n && left + column < n) tile[row][column] = x[size_t(top + row) * n + left + column];
    }
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < Tile / Step; pass++) {
        unsigned row = pass * Step + threadIdx.y;
        if (left + row < n && top + column < n) out[size_t(left + row) * n + top + column] = tile[column][row];
    }
}
