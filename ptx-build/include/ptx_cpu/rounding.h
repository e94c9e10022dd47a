// Arithmetic and conversions that say how they round: to the nearest (`_rn`), towards zero (`_rz`),
// up (`_ru`) or down (`_rd`).
#pragma once

#include "bits.h"
#include "saturation.h"

#include <fenv.h>

namespace ptx_cpu {

enum class Rounding { rn = FE_TONEAREST, rz = FE_TOWARDZERO, ru = FE_UPWARD, rd = FE_DOWNWARD };

// Sets the processor's rounding for as long as it lives.
class RoundingScope {
    const Rounding rounding;

  public:
    explicit RoundingScope(Rounding rounding) : rounding(rounding) {
        if (rounding != Rounding::rn) fesetround(int(rounding));
    }

    ~RoundingScope() {
        if (rounding != Rounding::rn) fesetround(FE_TONEAREST);
    }
};

// Hides a value from the compiler, which would otherwise fold the operation on it, fuse it with
// another, or move it out of a `RoundingScope`.
template <class T> T opaque(T value) {
    volatile T copy = value;
    return copy;
}

inline double to_whole(double x, Rounding rounding) {
    switch (rounding) {
    case Rounding::rz: return __builtin_trunc(x);
    case Rounding::ru: return __builtin_ceil(x);
    case Rounding::rd: return __builtin_floor(x);
    default: return __builtin_rint(x);
    }
}

// The GPU's conversion to an integer.
template <class To, class From> To to_integer(From x, Rounding rounding = Rounding::rz) {
    return saturated<To, From>(to_whole(x, rounding));
}

template <class To, class From> To to_float(From x, Rounding rounding) {
    // Some compilers convert an unsigned integer by subtracting, which gives -0 if it rounds down.
    if (std::is_integral_v<From> && x == 0) return 0;
    const RoundingScope scope(rounding);
    return opaque(To(opaque(x)));
}

}

// Calls `define` with each suffix and then the other arguments.
#define PTX_EACH_ROUNDING(define, ...) \
    define(rn, __VA_ARGS__)            \
    define(rz, __VA_ARGS__)            \
    define(ru, __VA_ARGS__)            \
    define(rd, __VA_ARGS__)

#define PTX_OPERATION(mode, T, name, parameters, result)             \
    inline T name##_##mode parameters {                              \
        using ptx_cpu::opaque;                                       \
        const ptx_cpu::RoundingScope scope(ptx_cpu::Rounding::mode); \
        return opaque<T>(result);                                    \
    }

#define PTX_ARITHMETIC(mode, T, prefix, fused)                             \
    PTX_OPERATION(mode, T, prefix##add, (T a, T b), opaque(a) + opaque(b)) \
    PTX_OPERATION(mode, T, prefix##sub, (T a, T b), opaque(a) - opaque(b)) \
    PTX_OPERATION(mode, T, prefix##mul, (T a, T b), opaque(a) * opaque(b)) \
    PTX_OPERATION(mode, T, prefix##div, (T a, T b), opaque(a) / opaque(b)) \
    PTX_OPERATION(mode, T, prefix##rcp, (T a), 1 / opaque(a))              \
    PTX_OPERATION(mode, T, prefix##sqrt, (T a), std::sqrt(opaque(a)))      \
    PTX_OPERATION(mode, T, fused, (T a, T b, T c), std::fma(opaque(a), opaque(b), opaque(c)))

#define PTX_CONVERSION(mode, convert, From, from, To, to)        \
    inline To __##from##2##to##_##mode(From x) {                 \
        return ptx_cpu::convert<To>(x, ptx_cpu::Rounding::mode); \
    }

#define PTX_BOTH_WAYS(mode, Float, Integer, name)                 \
    PTX_CONVERSION(mode, to_integer, Float, Float, Integer, name) \
    PTX_CONVERSION(mode, to_float, Integer, name, Float, Float)

PTX_EACH_ROUNDING(PTX_ARITHMETIC, float, __f, __fmaf)
PTX_EACH_ROUNDING(PTX_ARITHMETIC, double, __d, __fma)

PTX_EACH_ROUNDING(PTX_BOTH_WAYS, float, int, int)
PTX_EACH_ROUNDING(PTX_BOTH_WAYS, float, unsigned, uint)
PTX_EACH_ROUNDING(PTX_BOTH_WAYS, float, long long, ll)
PTX_EACH_ROUNDING(PTX_BOTH_WAYS, float, unsigned long long, ull)
PTX_EACH_ROUNDING(PTX_BOTH_WAYS, double, long long, ll)
PTX_EACH_ROUNDING(PTX_BOTH_WAYS, double, unsigned long long, ull)
PTX_EACH_ROUNDING(PTX_CONVERSION, to_integer, double, double, int, int)
PTX_EACH_ROUNDING(PTX_CONVERSION, to_integer, double, double, unsigned, uint)
PTX_EACH_ROUNDING(PTX_CONVERSION, to_float, double, double, float, float)

// These are exact.
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }

inline float __frsqrt_rn(float x) { return float(1 / __builtin_sqrt(x)); }

#undef PTX_BOTH_WAYS
#undef PTX_CONVERSION
#undef PTX_ARITHMETIC
#undef PTX_OPERATION
