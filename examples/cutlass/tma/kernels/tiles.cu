#include <cuda.h>
#include <cute/tensor.hpp>
#include <cute/arch/copy_sm90_tma.hpp>

// 16 rows of 32 floats. The type is all there is to such a layout.
using Tile = cute::Layout<cute::Shape<cute::_16, cute::_32>, cute::Stride<cute::_32, cute::_1>>;

// Each block has the copy engine fetch one tile of the matrix behind `map`, and writes it transposed.
// A block has one thread for each element of the tile.
template <class Layout>
__global__ void transpose(const __grid_constant__ CUtensorMap map, Layout layout, float* out, int rows) {
    __shared__ alignas(128) float storage[cute::cosize_v<Layout>];
    __shared__ uint64_t arrived;
    const auto tile = cute::make_tensor(cute::make_smem_ptr(storage), layout);
    const int first_row = blockIdx.y * cute::size<0>(layout);
    const int first_column = blockIdx.x * cute::size<1>(layout);

    const bool is_first = threadIdx.x == 0 && threadIdx.y == 0;
    if (is_first) {
        cute::initialize_barrier(arrived);
        // The copy engine must see the barrier as this thread has just set it up.
        cute::tma_store_fence();
        cute::set_barrier_transaction_bytes(arrived, sizeof storage);
        const auto hint = uint64_t(cute::TMA::CacheHintSm90::EVICT_NORMAL);
        cute::SM90_TMA_LOAD_2D::copy(&map, &arrived, hint, storage, first_column, first_row);
    }
    __syncthreads();
    cute::wait_barrier(arrived, 0);

    out[(first_column + threadIdx.x) * rows + first_row + threadIdx.y] = tile(threadIdx.y, threadIdx.x);
}
