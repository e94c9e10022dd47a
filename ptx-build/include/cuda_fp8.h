// The floats of 8 bits, alone and packed in twos and fours. They convert, but have no arithmetic.
#pragma once

// Sources test for these to learn whether the types exist.
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

namespace ptx_cpu {

constexpr Format fp8_format(__nv_fp8_interpretation_t kind) {
    return kind == __NV_E4M3 ? e4m3_format : e5m2_format;
}

inline u8 to_fp8(double x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    const Format format = fp8_format(kind);
    if (x != x) {
        // Only a `double` hands on its NaN's sign and, if there is room, one bit of its payload.
        const u64 bits = __double_as_longlong(x);
        const u32 payload = kind == __NV_E4M3 || (bits >> 50 & 1);
        return u8(bits >> 63 << 7 | (format.nan() - 1) | payload);
    }
    return u8(saturation == __NV_SATFINITE ? format.narrow_saturating(x) : format.narrow(x));
}

inline u8 to_fp8(float x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
    return x != x ? u8(fp8_format(kind).nan()) : to_fp8(double(x), saturation, kind);
}

}

// `one` is an expression for the value of `a`, and `low` and `high` for those of `pair`.
#define PTX_TO_FP8(name, T, one, Pair, low, high)                                  \
    inline __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(                            \
        T a, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {       \
        return ptx_cpu::to_fp8(one, saturation, kind);                             \
    }                                                                              \
    inline __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(                       \
        Pair pair, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) { \
        const unsigned high_byte = ptx_cpu::to_fp8(high, saturation, kind);        \
        return high_byte << 8 | ptx_cpu::to_fp8(low, saturation, kind);            \
    }

PTX_TO_FP8(double, double, a, double2, pair.x, pair.y)
PTX_TO_FP8(float, float, a, float2, pair.x, pair.y)
PTX_TO_FP8(halfraw, __half_raw, __half2float(a),
           __half2_raw, __low2float(pair), __high2float(pair))
PTX_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __bfloat162float(a),
           __nv_bfloat162_raw, __low2float(pair), __high2float(pair))
#undef PTX_TO_FP8

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t bits, __nv_fp8_interpretation_t kind) {
    return __float2half(ptx_cpu::fp8_format(kind).widen(bits));
}

inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t bits,
                                              __nv_fp8_interpretation_t kind) {
    const __half_raw low = __nv_cvt_fp8_to_halfraw(bits & 0xff, kind);
    const __half_raw high = __nv_cvt_fp8_to_halfraw(bits >> 8, kind);
    return {low.x, high.x};
}

#define PTX_ONE __nv_fp8_e4m3
#define PTX_PAIR __nv_fp8x2_e4m3
#define PTX_FOUR __nv_fp8x4_e4m3
#define PTX_KIND __NV_E4M3
#include "ptx_cpu/eight_bit_types.h"

#define PTX_ONE __nv_fp8_e5m2
#define PTX_PAIR __nv_fp8x2_e5m2
#define PTX_FOUR __nv_fp8x4_e5m2
#define PTX_KIND __NV_E5M2
#include "ptx_cpu/eight_bit_types.h"
