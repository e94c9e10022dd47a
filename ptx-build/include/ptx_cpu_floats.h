// half, bfloat16 and the 8-bit floats. Each operation is done in `double` and then rounded.
#pragma once

namespace {
namespace ptx_cpu {

// A format with E bits of exponent and M of mantissa. One without infinities has a single NaN.
template <int E, int M, bool HasInfinity = true> struct Format {
    static constexpr int bias = (1 << (E - 1)) - 1;
    static constexpr unsigned sign = 1u << (E + M), nan = sign - 1;
    static constexpr unsigned overflow = HasInfinity ? ((1u << E) - 1) << M : nan;

    static float widen(unsigned bits) {
        unsigned magnitude = bits & nan, exponent = magnitude >> M;
        float value = magnitude >= overflow ? (HasInfinity && magnitude == overflow ? INFINITY : NAN)
                      : exponent == 0       ? ldexpf(magnitude, 1 - bias - M)
                                            : __uint_as_float((magnitude << (23 - M)) + ((127u - bias) << 23));
        return bits & sign ? -value : value;
    }

    // Rounds to the nearest, and to even on a tie.
    static unsigned narrow(double value, bool saturate = false) {
        if (value != value) return nan;
        double magnitude = fmin(fabs(value), 1e60);
        int exponent = max(magnitude == 0 ? -bias : ilogb(magnitude), 1 - bias);
        unsigned bits = (unsigned(exponent + bias - 1) << M) + unsigned(rint(ldexp(magnitude, M - exponent)));
        return (signbit(value) ? sign : 0) | min(bits, overflow - saturate);
    }
};

}

#define PTX_OPERATOR(H, H2, op, name)                                              \
    inline H operator op(H a, H b) { return double(float(a)) op float(b); }        \
    inline H2 operator op(H2 a, H2 b) { return {a.x op b.x, a.y op b.y}; }         \
    inline H& operator op##=(H& a, H b) { return a = a op b; }                     \
    inline H2& operator op##=(H2& a, H2 b) { return a = a op b; }                  \
    inline H __h##name(H a, H b) { return a op b; }                                \
    inline H2 __h##name##2(H2 a, H2 b) { return a op b; }

#define PTX_COMPARISON(H, op, name)                                     \
    inline bool operator op(H a, H b) { return float(a) op float(b); }  \
    inline bool __h##name(H a, H b) { return a op b; }

#define PTX_UNARY(H, H2, name, result)                              \
    inline H h##name(H h) { double x = float(h); return result; }   \
    inline H2 h2##name(H2 h) { return {h##name(h.x), h##name(h.y)}; }

#define PTX_SIXTEEN_BITS(H, H2, E, M, name, name2)                                                        \
    struct H##_raw { unsigned short x; };                                                                 \
    struct H {                                                                                            \
        unsigned short __x;                                                                               \
        H() = default;                                                                                    \
        H(H##_raw raw) : __x(raw.x) {}                                                                    \
        template <class T, class = std::enable_if_t<std::is_arithmetic<T>::value>>                        \
        H(T value) : __x(ptx_cpu::Format<E, M>::narrow(value)) {}                                         \
        operator float() const { return ptx_cpu::Format<E, M>::widen(__x); }                              \
    };                                                                                                    \
    struct __align__(4) H2 {                                                                              \
        H x, y;                                                                                           \
        H2() = default;                                                                                   \
        H2(H x, H y) : x(x), y(y) {}                                                                      \
    };                                                                                                    \
    PTX_OPERATOR(H, H2, +, add) PTX_OPERATOR(H, H2, -, sub) PTX_OPERATOR(H, H2, *, mul)                   \
    PTX_OPERATOR(H, H2, /, div) PTX_COMPARISON(H, ==, eq) PTX_COMPARISON(H, !=, neu)                      \
    PTX_COMPARISON(H, <, lt) PTX_COMPARISON(H, <=, le) PTX_COMPARISON(H, >, gt) PTX_COMPARISON(H, >=, ge) \
    PTX_UNARY(H, H2, sqrt, sqrt(x)) PTX_UNARY(H, H2, rsqrt, 1 / sqrt(x)) PTX_UNARY(H, H2, rcp, 1 / x)     \
    PTX_UNARY(H, H2, exp, exp(x)) PTX_UNARY(H, H2, exp2, exp2(x)) PTX_UNARY(H, H2, log, log(x))           \
    PTX_UNARY(H, H2, log2, log2(x)) PTX_UNARY(H, H2, sin, sin(x)) PTX_UNARY(H, H2, cos, cos(x))           \
    PTX_UNARY(H, H2, tanh, tanh(x)) PTX_UNARY(H, H2, ceil, ceil(x)) PTX_UNARY(H, H2, floor, floor(x))     \
    PTX_UNARY(H, H2, trunc, trunc(x)) PTX_UNARY(H, H2, rint, rint(x))                                     \
    inline H operator-(H a) { return -float(a); }                                                         \
    inline H __hneg(H a) { return -a; }                                                                   \
    inline H __habs(H a) { return fabsf(a); }                                                             \
    inline bool __hne(H a, H b) { return a < b || a > b; }                                                \
    inline bool __hisnan(H a) { return a != a; }                                                          \
    inline int __hisinf(H a) { return isinf(float(a)) ? (float(a) > 0 ? 1 : -1) : 0; }                    \
    inline H __hfma(H a, H b, H c) { return double(float(a)) * float(b) + float(c); }                     \
    inline H2 __hfma2(H2 a, H2 b, H2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }        \
    inline H __hmax(H a, H b) { return fmaxf(a, b); }                                                     \
    inline H __hmin(H a, H b) { return fminf(a, b); }                                                     \
    inline H2 __hmax2(H2 a, H2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }                        \
    inline H2 __hmin2(H2 a, H2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }                        \
    inline H __hmax_nan(H a, H b) { return a != a || b != b ? H(NAN) : __hmax(a, b); }                    \
    inline H __hmin_nan(H a, H b) { return a != a || b != b ? H(NAN) : __hmin(a, b); }                    \
    inline H __float2##name(float x) { return x; }                                                        \
    inline H __float2##name##_rn(float x) { return x; }                                                   \
    inline H __double2##name(double x) { return x; }                                                      \
    inline H __int2##name##_rn(int x) { return x; }                                                       \
    inline float __##name##2float(H x) { return x; }                                                      \
    inline int __##name##2int_rn(H x) { return __float2int_rn(x); }                                       \
    inline int __##name##2int_rz(H x) { return __float2int_rz(x); }                                       \
    inline unsigned short __##name##_as_ushort(H x) { return x.__x; }                                     \
    inline short __##name##_as_short(H x) { return x.__x; }                                               \
    inline H __ushort_as_##name(unsigned short bits) { return H##_raw{bits}; }                            \
    inline H __short_as_##name(short bits) { return __ushort_as_##name(bits); }                           \
    inline H2 make_##name2(H x, H y) { return {x, y}; }                                                   \
    inline H2 __halves2##name2(H x, H y) { return {x, y}; }                                               \
    inline H2 __##name##2##name2(H x) { return {x, x}; }                                                  \
    inline H2 __float2##name2##_rn(float x) { return {x, x}; }                                            \
    inline H2 __floats2##name2##_rn(float x, float y) { return {x, y}; }                                  \
    inline H2 __float22##name2##_rn(float2 v) { return {v.x, v.y}; }                                      \
    inline float2 __##name2##2float2(H2 v) { return {v.x, v.y}; }                                         \
    inline H __low2##name(H2 v) { return v.x; }                                                           \
    inline H __high2##name(H2 v) { return v.y; }                                                          \
    inline float __low2float(H2 v) { return v.x; }                                                        \
    inline float __high2float(H2 v) { return v.y; }

PTX_SIXTEEN_BITS(__half, __half2, 5, 10, half, half2)
PTX_SIXTEEN_BITS(__nv_bfloat16, __nv_bfloat162, 8, 7, bfloat16, bfloat162)
typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

typedef unsigned char __nv_fp8_storage_t;
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };

inline __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturate, __nv_fp8_interpretation_t kind) {
    return kind == __NV_E4M3 ? ptx_cpu::Format<4, 3, false>::narrow(x, saturate) : ptx_cpu::Format<5, 2>::narrow(x, saturate);
}
inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturate, __nv_fp8_interpretation_t kind) {
    return __nv_cvt_double_to_fp8(x, saturate, kind);
}
inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t bits, __nv_fp8_interpretation_t kind) {
    return {__half(kind == __NV_E4M3 ? ptx_cpu::Format<4, 3, false>::widen(bits) : ptx_cpu::Format<5, 2>::widen(bits)).__x};
}

#define PTX_EIGHT_BITS(F, kind)                                                                     \
    struct F {                                                                                      \
        __nv_fp8_storage_t __x;                                                                     \
        F() = default;                                                                              \
        template <class T, class = std::enable_if_t<std::is_convertible<T, double>::value>>         \
        explicit F(T value) : __x(__nv_cvt_double_to_fp8(value, __NV_SATFINITE, kind)) {}           \
        template <class T, class = std::enable_if_t<std::is_convertible<float, T>::value>>          \
        explicit operator T() const { return float(__half(__nv_cvt_fp8_to_halfraw(__x, kind))); }   \
    };
PTX_EIGHT_BITS(__nv_fp8_e4m3, __NV_E4M3)
PTX_EIGHT_BITS(__nv_fp8_e5m2, __NV_E5M2)

#undef PTX_EIGHT_BITS
#undef PTX_SIXTEEN_BITS
#undef PTX_UNARY
#undef PTX_COMPARISON
#undef PTX_OPERATOR

}
