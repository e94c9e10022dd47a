// Votes, shuffles, matches and reductions among the lanes of a warp.
#pragma once

#include "block.h"

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    return unsigned(ptx_cpu::wait(ptx_cpu::Wait::Ballot, mask, 0, predicate != 0));
}

inline void __syncwarp(unsigned mask = ~0u) {
    ptx_cpu::wait(ptx_cpu::Wait::Ballot, mask, ptx_cpu::orders_memory, 0);
}

inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

inline int __uni_sync(unsigned mask, int predicate) {
    return __all_sync(mask, predicate) || __all_sync(mask, !predicate);
}

namespace ptx_cpu {

// The lanes that come from the same call site are active together. A helper is inlined
// into each of its callers, so two calls of it are two call sites, as on the GPU.
__attribute__((noinline)) inline u32 active_lanes(u32 line) {
    const size_t call_site = reinterpret_cast<size_t>(__builtin_return_address(0));
    return u32(wait(Wait::Active, 0, u32(call_site), line));
}

}

__attribute__((always_inline)) inline unsigned __activemask(unsigned line = __builtin_LINE()) {
    return ptx_cpu::active_lanes(line);
}

namespace ptx_cpu {

// A shuffle cuts the warp into segments of `width` lanes. Each of these four gives the lane to read
// from, which is the thread's own where the wanted one lies outside its segment.
inline u32 lane_at(int index, int width) {
    return (lane() & -width) | (index & (width - 1));
}

inline u32 lane_before(u32 distance, int width) {
    distance %= warpSize;
    return (lane() & (width - 1)) >= distance ? lane() - distance : lane();
}

inline u32 lane_after(u32 distance, int width) {
    distance %= warpSize;
    return (lane() & (width - 1)) + distance < u32(width) ? lane() + distance : lane();
}

// Unlike the others, this one may read from an earlier segment.
inline u32 lane_across(int flipped_bits, int width) {
    const u32 source = lane() ^ (flipped_bits & (warpSize - 1));
    return source <= (lane() | (width - 1)) ? source : lane();
}

template <class T> T shuffle(u32 mask, T value, u32 source_lane) {
    if (is_checked) __checker_mark_shuffle();
    return bit_cast<T>(wait(Wait::Shuffle, mask, source_lane, bit_cast<u64>(value)));
}

inline u32 match_any(u32 mask, u64 bits) { return u32(wait(Wait::Match, mask, 0, bits)); }

inline u32 match_all(u32 mask, u64 bits, int* are_equal) {
    const u32 equal_lanes = match_any(mask, bits);
    *are_equal = equal_lanes == __ballot_sync(mask, 1);
    return *are_equal ? mask : 0;
}

}

// cuda_fp16.h and cuda_bf16.h add their types with this.
#define PTX_SHUFFLES(T)                                                                    \
    inline T __shfl_sync(unsigned mask, T value, int index, int width = warpSize) {        \
        return ptx_cpu::shuffle(mask, value, ptx_cpu::lane_at(index, width));              \
    }                                                                                      \
    inline T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = warpSize) {   \
        return ptx_cpu::shuffle(mask, value, ptx_cpu::lane_before(by, width));             \
    }                                                                                      \
    inline T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = warpSize) { \
        return ptx_cpu::shuffle(mask, value, ptx_cpu::lane_after(by, width));              \
    }                                                                                      \
    inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {     \
        return ptx_cpu::shuffle(mask, value, ptx_cpu::lane_across(bits, width));           \
    }

#define PTX_SHUFFLES_AND_MATCHES(T)                                                         \
    PTX_SHUFFLES(T)                                                                         \
    inline unsigned __match_any_sync(unsigned mask, T value) {                              \
        return ptx_cpu::match_any(mask, ptx_cpu::bit_cast<ptx_cpu::u64>(value));            \
    }                                                                                       \
    inline unsigned __match_all_sync(unsigned mask, T value, int* are_equal) {              \
        return ptx_cpu::match_all(mask, ptx_cpu::bit_cast<ptx_cpu::u64>(value), are_equal); \
    }

PTX_SHUFFLES_AND_MATCHES(int)
PTX_SHUFFLES_AND_MATCHES(unsigned)
PTX_SHUFFLES_AND_MATCHES(long)
PTX_SHUFFLES_AND_MATCHES(unsigned long)
PTX_SHUFFLES_AND_MATCHES(long long)
PTX_SHUFFLES_AND_MATCHES(unsigned long long)
PTX_SHUFFLES_AND_MATCHES(float)
PTX_SHUFFLES_AND_MATCHES(double)
#undef PTX_SHUFFLES_AND_MATCHES

#if __CUDA_ARCH__ >= 800
// `combined` is an expression in `a`, the result so far, and `b`, the next lane's value.
#define PTX_REDUCTION(T, name, combined)                                     \
    inline T name(unsigned mask, T value) {                                  \
        unsigned lanes = __ballot_sync(mask, 1);                             \
        T a = ptx_cpu::shuffle(mask, value, __builtin_ctz(lanes));           \
        while (lanes &= lanes - 1) {                                         \
            const T b = ptx_cpu::shuffle(mask, value, __builtin_ctz(lanes)); \
            a = combined;                                                    \
        }                                                                    \
        return a;                                                            \
    }

PTX_REDUCTION(int, __reduce_add_sync, unsigned(a) + unsigned(b))
PTX_REDUCTION(int, __reduce_min_sync, a < b ? a : b)
PTX_REDUCTION(int, __reduce_max_sync, a > b ? a : b)
PTX_REDUCTION(unsigned, __reduce_add_sync, a + b)
PTX_REDUCTION(unsigned, __reduce_min_sync, a < b ? a : b)
PTX_REDUCTION(unsigned, __reduce_max_sync, a > b ? a : b)
PTX_REDUCTION(unsigned, __reduce_and_sync, a & b)
PTX_REDUCTION(unsigned, __reduce_or_sync, a | b)
PTX_REDUCTION(unsigned, __reduce_xor_sync, a ^ b)
#undef PTX_REDUCTION
#endif
