// The set of threads behind a cooperative group, and how they exchange values.
#pragma once

namespace ptx_cpu {

struct Group {
    enum class Kind { Lanes, Warps, Block };

    Kind kind;

    // The group's lanes in the thread's own warp.
    u32 lanes;

    u32 threads;

    static Group of_lanes(u32 lanes) { return {Kind::Lanes, lanes, u32(__popc(lanes))}; }
    static Group whole_block() { return {Kind::Block, ~0u, blockDim.x * blockDim.y * blockDim.z}; }

    // The tile of the block that this thread is in. Its size is a power of two.
    static Group tile(u32 size) {
        if (size > warpSize) return {Kind::Warps, ~0u, size};
        return {Kind::Lanes, u32((1ull << size) - 1) << (lane() & -size), size};
    }

    u32 size() const { return threads; }

    u32 rank() const {
        if (kind == Kind::Lanes) return __popc(lanes & ((1u << lane()) - 1));
        return thread_rank() % threads;
    }

    u32 lane_of(u32 rank) const { return __fns(lanes, 0, int(rank) + 1); }

    // Turns a set of lanes into one with a bit for each rank.
    u32 ranks_of(u32 some_lanes) const {
        u32 ranks = 0;
        u32 rank = 0;
        for (u32 rest = lanes; rest; rest &= rest - 1, rank++) {
            if (some_lanes & rest & -rest) ranks |= 1u << rank;
        }
        return ranks;
    }

    // The `size` neighbouring ranks that this thread is among.
    Group part(u32 size) const {
        if (kind != Kind::Lanes) return tile(size);
        const u32 first = rank() / size * size;
        u32 chosen = 0;
        for (u32 rank = first; rank < ::min(first + size, threads); rank++) {
            chosen |= 1u << lane_of(rank);
        }
        return of_lanes(chosen);
    }

    // Waits for the whole group, and tells how many of its threads gave a true predicate.
    u32 count(bool predicate) const {
        // Unlike those of `__syncthreads`, a group's barriers meet wherever they stand.
        const u32 any_line = 0;
        switch (kind) {
        case Kind::Lanes: return __popc(__ballot_sync(lanes, predicate));
        case Kind::Warps: return u32(wait(Wait::Tile, 0, threads, predicate));
        default: return u32(wait(Wait::Barrier, 0, any_line, predicate));
        }
    }

    void sync() const {
        if (kind == Kind::Lanes) return __syncwarp(lanes);
        count(false);
    }

    // The value that the thread with this rank gives. The whole group must call it.
    template <class T> T read(const T& value, u32 source_rank) const {
        T result = value;
        char* bytes = reinterpret_cast<char*>(&result);
        for (size_t at = 0; at < sizeof(T); at += sizeof(u64)) {
            const size_t size = ::min(sizeof(u64), sizeof(T) - at);
            u64 word = 0;
            memcpy(&word, bytes + at, size);
            word = kind == Kind::Lanes ? shuffle(lanes, word, lane_of(source_rank))
                                       : read_across_warps(word, source_rank);
            memcpy(bytes + at, &word, size);
        }
        return result;
    }

  private:
    __attribute__((noinline)) u64 read_across_warps(u64 word, u32 source_rank) const {
        struct Exchange {
            u64 of_thread[1024];
        };
        static thread_local auto& exchange = named(shared<Exchange>().of_thread, "a tile's values");
        u64* words = exchange + (thread_rank() - rank());
        words[rank()] = word;
        sync();
        word = words[source_rank];
        sync();
        return word;
    }
};

}
