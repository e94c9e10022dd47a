// Cooperative groups: the grid, the block, its tiles, and the threads that are active together.
#pragma once

#include "ptx_cpu/groups.h"

namespace cooperative_groups {

// Any group within a block, with its kind known only at run time.
class thread_group {
  public:
    explicit thread_group(ptx_cpu::Group group) : __group(group) {}

    unsigned thread_rank() const { return __group.rank(); }
    unsigned num_threads() const { return __group.size(); }
    unsigned size() const { return __group.size(); }
    void sync() const { __group.sync(); }

    ptx_cpu::Group __group;
};

class thread_block : public thread_group {
  public:
    thread_block() : thread_group(ptx_cpu::Group::whole_block()) {}

    static unsigned thread_rank() { return ptx_cpu::thread_rank(); }
    static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static unsigned size() { return num_threads(); }
    static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
    static dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
    static dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
    static dim3 group_dim() { return dim_threads(); }
    static void sync() { ptx_cpu::Group::whole_block().sync(); }
};

// Older GPUs need this memory for tiles of several warps.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

inline thread_block this_thread_block() { return {}; }

template <unsigned MaxBlockSize> thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
    return {};
}

class grid_group {
  public:
    static dim3 block_index() { return thread_block::group_index(); }
    static dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
    static dim3 group_dim() { return dim_blocks(); }
    static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static unsigned long long size() { return num_threads(); }

    static unsigned long long block_rank() {
        return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }

    static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }

    // Blocks do not all run at once, so this has no body, and the build refuses a call.
    void sync() const;
};

inline grid_group this_grid() { return {}; }

// What tiles and coalesced groups have in common. A source outside the group is the thread itself.
class __exchanging_group : public thread_group {
  public:
    __exchanging_group(ptx_cpu::Group group, unsigned meta_rank, unsigned meta_size)
        : thread_group(group), meta_rank(meta_rank), meta_size(meta_size) {}

    unsigned meta_group_rank() const { return meta_rank; }
    unsigned meta_group_size() const { return meta_size; }

    template <class T> T shfl(T value, int rank) const {
        return __group.read(value, unsigned(rank) % size());
    }

    template <class T> T shfl_up(T value, unsigned by) const {
        return __group.read(value, thread_rank() >= by ? thread_rank() - by : thread_rank());
    }

    template <class T> T shfl_down(T value, unsigned by) const {
        const unsigned source = thread_rank() + by;
        return __group.read(value, source < size() ? source : thread_rank());
    }

    int any(int predicate) const { return __group.count(predicate) != 0; }
    int all(int predicate) const { return __group.count(!predicate) == 0; }

    unsigned ballot(int predicate) const {
        return __group.ranks_of(__ballot_sync(__group.lanes, predicate));
    }

    template <class T> unsigned match_any(T value) const {
        return __group.ranks_of(__match_any_sync(__group.lanes, value));
    }

    template <class T> unsigned match_all(T value, int& are_equal) const {
        return __group.ranks_of(__match_all_sync(__group.lanes, value, &are_equal));
    }

  private:
    unsigned meta_rank;
    unsigned meta_size;
};

class coalesced_group : public __exchanging_group {
  public:
    using __exchanging_group::__exchanging_group;
};

__attribute__((always_inline)) inline coalesced_group
coalesced_threads(unsigned line = __builtin_LINE()) {
    return {ptx_cpu::Group::of_lanes(__activemask(line)), 0, 1};
}

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public __exchanging_group {
  public:
    using __exchanging_group::__exchanging_group;

    static constexpr unsigned num_threads() { return Size; }
    static constexpr unsigned size() { return Size; }
    static unsigned thread_rank() { return ptx_cpu::thread_rank() % Size; }

    template <class T> T shfl_xor(T value, unsigned bits) const {
        return __group.read(value, (thread_rank() ^ bits) % Size);
    }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
  public:
    using thread_block_tile<Size>::thread_block_tile;
};

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    const unsigned tiles = (parent.size() + Size - 1) / Size;
    return {ptx_cpu::Group::tile(Size), parent.thread_rank() / Size, tiles};
}

inline thread_block_tile<1> this_thread() {
    return {ptx_cpu::Group::tile(1), thread_block::thread_rank(), thread_block::size()};
}

inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return thread_group(parent.__group.part(size));
}

inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    const unsigned tiles = (parent.size() + size - 1) / size;
    return {parent.__group.part(size), parent.thread_rank() / size, tiles};
}

inline coalesced_group binary_partition(const thread_group& parent, bool predicate) {
    const unsigned all_lanes = parent.__group.lanes;
    const unsigned lanes = ptx_cpu::match_any(all_lanes, predicate);
    const bool is_whole = lanes == all_lanes;
    return {ptx_cpu::Group::of_lanes(lanes), !is_whole && predicate, is_whole ? 1u : 2u};
}

template <class Label> coalesced_group labeled_partition(const thread_group& parent, Label label) {
    if constexpr (std::is_same_v<Label, bool>) return binary_partition(parent, label);
    const unsigned lanes = ptx_cpu::match_any(parent.__group.lanes, ptx_cpu::u64(label));
    const unsigned first_lane = __ffs(lanes) - 1;
    const unsigned first_lanes = __ballot_sync(parent.__group.lanes, ptx_cpu::lane() == first_lane);
    const unsigned earlier_groups = __popc(first_lanes & ((1u << first_lane) - 1));
    return {ptx_cpu::Group::of_lanes(lanes), earlier_groups, unsigned(__popc(first_lanes))};
}

template <class Group> void sync(const Group& group) { group.sync(); }
template <class Group> auto thread_rank(const Group& group) { return group.thread_rank(); }
template <class Group> auto group_size(const Group& group) { return group.num_threads(); }

}
