// What threads do together. Each kernel runs in blocks of 256.
#include "checks.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

constexpr unsigned warp_mask = ~0u;

template <class T> CHECKS exchanges(Recorder& record, T value, unsigned source) {
    for (const int width : {32, 8}) {
        SAME(__shfl_sync(warp_mask, value, source, width))
        SAME(__shfl_up_sync(warp_mask, value, source % 32, width))
        SAME(__shfl_down_sync(warp_mask, value, source % 32, width))
        SAME(__shfl_xor_sync(warp_mask, value, source % 32, width))
    }
    if constexpr (std::is_arithmetic_v<T>) {
        int are_equal;
        SAME(__match_any_sync(warp_mask, value))
        SAME(__match_all_sync(warp_mask, value, &are_equal)) SAME(are_equal)
    }
}

template <class... T> CHECKS exchanges_of_each(Recorder& record, const Input& in) {
    (exchanges(record, bits_as<T>(in.l[1]), in.u[2]), ...);
}

CHECKS warps(Recorder& record, const Input& in) {
    exchanges_of_each<int, unsigned, long, unsigned long, long long, u64, float, double, half,
                      half2, nv_bfloat16, nv_bfloat162>(record, in);
    const unsigned u = in.u[0];
    const int i = u;
    const int predicate = in.u[1] & 6;
    SAME(__ballot_sync(warp_mask, predicate)) SAME(__any_sync(warp_mask, predicate))
    SAME(__all_sync(warp_mask, predicate)) SAME(__uni_sync(warp_mask, predicate))
    SAME(__reduce_add_sync(warp_mask, i)) SAME(__reduce_min_sync(warp_mask, i))
    SAME(__reduce_max_sync(warp_mask, i))
    SAME(__reduce_add_sync(warp_mask, u)) SAME(__reduce_min_sync(warp_mask, u))
    SAME(__reduce_max_sync(warp_mask, u))
    SAME(__reduce_and_sync(warp_mask, u)) SAME(__reduce_or_sync(warp_mask, u))
    SAME(__reduce_xor_sync(warp_mask, u))
    SAME(__syncthreads_count(predicate)) SAME(__syncthreads_or(predicate) != 0)
    SAME(__syncthreads_and(predicate) != 0)
    __syncwarp();
    SAME(__activemask())

    // None of these has a value, or may lose one.
    __shared__ unsigned passed[256];
    const long long before = clock64();
    cudaGridDependencySynchronize();
    passed[threadIdx.x] = u;
    __threadfence_block();
    __threadfence_system();
    __nanosleep(1);
    __syncthreads();
    cudaTriggerProgrammaticLaunchCompletion();
    SAME(passed[255 - threadIdx.x]) SAME(clock64() >= before)
}
KERNEL(warps, warps)

template <class Group> CHECKS membership(Recorder& record, const Group& group) {
    SAME(u64(group.thread_rank())) SAME(u64(group.size())) SAME(u64(group.num_threads()))
    SAME(u64(cg::thread_rank(group))) SAME(u64(cg::group_size(group)))
}

template <class Group> CHECKS collectives(Recorder& record, const Input& in, const Group& group) {
    const unsigned u = in.u[0];
    const int predicate = in.u[1] & 6;
    membership(record, group);
    group.sync();
    cg::sync(group);
    SAME(group.meta_group_rank()) SAME(group.meta_group_size())
    SAME(group.any(predicate) != 0) SAME(group.all(predicate) != 0)
    SAME(group.shfl(u, group.size() / 2))
    SAME(cg::reduce(group, u, cg::plus<unsigned>()))
    SAME(cg::reduce(group, int(u), cg::less<int>()))
    SAME(cg::reduce(group, in.l[0], cg::greater<u64>()))
    SAME(cg::reduce(group, u, cg::bit_and<unsigned>()))
    SAME(cg::reduce(group, u, cg::bit_or<unsigned>()))
    SAME(cg::inclusive_scan(group, u)) SAME(cg::exclusive_scan(group, u))
    SAME(cg::inclusive_scan(group, u, cg::bit_xor<unsigned>()))
}

template <class Group> CHECKS within_a_warp(Recorder& record, const Input& in, const Group& group) {
    collectives(record, in, group);
    const float x = in.u[0] % 1000 / 7.0f;
    const uint3 wide{in.u[0], in.u[1], in.u[2]};
    int are_equal;
    SAME(group.shfl(wide, 0)) SAME(group.shfl_up(x, 3)) SAME(group.shfl_down(x, 2))
    SAME(group.ballot(in.u[1] & 1)) SAME(group.match_any(in.u[0] % 3))
    SAME(group.match_all(in.u[1], are_equal)) SAME(are_equal)
    SAME(cg::reduce(group, x, cg::plus<float>())) SAME(cg::inclusive_scan(group, x))
    SAME(cg::reduce(group, in.f[0], cg::greater<float>()))
    SAME(cg::reduce(group, in.f[0], cg::less<float>()))
}

CHECKS groups(Recorder& record, const Input& in) {
    const cg::grid_group grid = cg::this_grid();
    membership(record, grid);
    SAME(u64(grid.block_rank())) SAME(u64(grid.num_blocks())) SAME(grid.block_index())
    SAME(grid.dim_blocks()) SAME(grid.group_dim())

    const cg::thread_block block = cg::this_thread_block();
    membership(record, block);
    SAME(block.group_index()) SAME(block.thread_index()) SAME(block.dim_threads())
    SAME(block.group_dim())
    membership(record, cg::this_thread());
    const cg::thread_group sixteen = cg::tiled_partition(block, 16);
    SAME(u64(sixteen.thread_rank())) SAME(u64(sixteen.size()))

    const auto warp = cg::tiled_partition<32>(block);
    const cg::thread_block_tile<8> eight = cg::tiled_partition<8>(warp);
    within_a_warp(record, in, warp);
    within_a_warp(record, in, eight);
    SAME(eight.shfl_xor(in.u[0], 5))
    collectives(record, in, cg::tiled_partition<128>(block));

    block.sync();
    within_a_warp(record, in, cg::coalesced_threads());
    const cg::coalesced_group some = cg::binary_partition(warp, in.u[2] % 3 == 0);
    within_a_warp(record, in, some);
    within_a_warp(record, in, cg::labeled_partition(warp, in.u[2] % 5));
    membership(record, cg::tiled_partition(some, 4));

    __shared__ u64 copied[64];
    const u64* from = reinterpret_cast<const u64*>(&in - threadIdx.x);
    cg::memcpy_async(block, copied, from, 32 * sizeof(u64));
    cg::memcpy_async(block, copied + 32, size_t(32), from + 100, size_t(40));
    cg::wait_prior<1>(block);
    cg::wait(block);
    SAME(copied[threadIdx.x % 64])
}
KERNEL(groups, groups)
