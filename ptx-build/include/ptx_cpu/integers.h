// The intrinsics on whole integers.
#pragma once

#include "bits.h"
#include "vectors.h"

namespace ptx_cpu {

inline u64 joined(u32 low, u32 high) { return u64(high) << 32 | low; }

// The signed number in the lowest 24 bits.
inline i64 low_24_bits(int x) { return int(u32(x) << 8) >> 8; }

}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

// The position of the set bit that is `offset` set bits away from `base`, which itself counts.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
    const unsigned none = ~0u;
    if (offset == 0) return base < 32 && (mask >> base & 1) ? base : none;
    const int step = offset > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step) {
        if (mask >> bit & 1) offset -= step;
        if (offset == 0) return bit;
    }
    return none;
}

inline int __mulhi(int a, int b) { return int(ptx_cpu::i64(a) * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(ptx_cpu::u64(a) * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return __int128_t(a) * b >> 64; }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return __uint128_t(a) * b >> 64;
}

inline int __mul24(int a, int b) { return int(ptx_cpu::low_24_bits(a) * ptx_cpu::low_24_bits(b)); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }

// Averages that cannot overflow, rounded down or, with `r`, up.
inline int __hadd(int a, int b) { return int((ptx_cpu::i64(a) + b) >> 1); }
inline int __rhadd(int a, int b) { return int((ptx_cpu::i64(a) + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (ptx_cpu::u64(a) + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (ptx_cpu::u64(a) + b + 1) >> 1; }

inline unsigned __sad(int a, int b, unsigned sum) {
    return sum + (a > b ? unsigned(a) - b : unsigned(b) - a);
}

inline unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + (a > b ? a - b : b - a);
}

// A funnel shift wraps its count at 32 or, with `c`, clamps it there.
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count) {
    return unsigned(ptx_cpu::joined(low, high) << (count < 32 ? count : 32) >> 32);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count) {
    return unsigned(ptx_cpu::joined(low, high) >> (count < 32 ? count : 32));
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) {
    return __funnelshift_lc(low, high, count % 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) {
    return __funnelshift_rc(low, high, count % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; byte++) {
        const unsigned source = selectors >> 4 * byte & 7;
        result |= unsigned(ptx_cpu::joined(low, high) >> 8 * source & 0xff) << 8 * byte;
    }
    return result;
}

// Dot products of small integers, which come as a vector or packed into one `T`.
#define PTX_DOT_PRODUCTS(T, Bytes, Shorts)                                                         \
    inline T __dp4a(Bytes a, Bytes b, T sum) {                                                     \
        return unsigned(sum) + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                      \
    }                                                                                              \
    inline T __dp2a_lo(Shorts a, Bytes b, T sum) { return unsigned(sum) + a.x * b.x + a.y * b.y; } \
    inline T __dp2a_hi(Shorts a, Bytes b, T sum) { return unsigned(sum) + a.x * b.z + a.y * b.w; } \
    inline T __dp4a(T a, T b, T sum) {                                                             \
        return __dp4a(ptx_cpu::bit_cast<Bytes>(a), ptx_cpu::bit_cast<Bytes>(b), sum);              \
    }                                                                                              \
    inline T __dp2a_lo(T a, T b, T sum) {                                                          \
        return __dp2a_lo(ptx_cpu::bit_cast<Shorts>(a), ptx_cpu::bit_cast<Bytes>(b), sum);          \
    }                                                                                              \
    inline T __dp2a_hi(T a, T b, T sum) {                                                          \
        return __dp2a_hi(ptx_cpu::bit_cast<Shorts>(a), ptx_cpu::bit_cast<Bytes>(b), sum);          \
    }

PTX_DOT_PRODUCTS(int, char4, short2)
PTX_DOT_PRODUCTS(unsigned, uchar4, ushort2)
#undef PTX_DOT_PRODUCTS
