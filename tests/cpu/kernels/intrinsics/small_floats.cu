// The floats of 16 and 8 bits.
#include "checks.cuh"

#define COMPARISON(name)                                                         \
    SAME(__h##name(a, b)) SAME(__h##name##2(p, q)) SAME(__h##name##2_mask(p, q)) \
    SAME(__hb##name##2(p, q))

#define COMPARISONS(name) COMPARISON(name) COMPARISON(name##u)
#define OF_TWO(name, suffix) SAME(name##suffix(a, b)) SAME(name##2##suffix(p, q))
#define FUSED(suffix) SAME(__hfma##suffix(a, b, c)) SAME(__hfma2##suffix(p, q, r))
#define ARITHMETIC(name) OF_TWO(name, ) OF_TWO(name, _rn) OF_TWO(name, _sat)
#define FUNCTION(ulps, name) CLOSE(ulps, h##name(a)) CLOSE(ulps, h2##name(p))

template <class T> CHECKS operators(Recorder& record, T a, T b) {
    SAME(+a) SAME(-a) SAME(a + b) SAME(a - b) SAME(a * b) CLOSE(1, a / b)
    SAME(a == b) SAME(a != b) SAME(a < b) SAME(a <= b) SAME(a > b) SAME(a >= b)
    T c = a;
    SAME(c += b) SAME(c -= a) SAME(c *= b) SAME(++c) SAME(c++) SAME(--c) SAME(c--) SAME(c)
    CLOSE(1, c /= b)

    T* cell = static_cast<T*>(record.cell);
    *cell = a;
    SAME(atomicAdd(cell, b)) SAME(*cell)
}

template <class Pair> CHECKS math(Recorder& record, const unsigned* bits) {
    const Pair p = bits_as<Pair>(bits[0]), q = bits_as<Pair>(bits[1]), r = bits_as<Pair>(bits[2]);
    const auto a = p.x, b = q.x, c = r.x;
    ARITHMETIC(__hadd) ARITHMETIC(__hsub) ARITHMETIC(__hmul)
    CLOSE(1, __hdiv(a, b)) CLOSE(1, __h2div(p, q))
    OF_TWO(__hmax, ) OF_TWO(__hmax, _nan) OF_TWO(__hmin, ) OF_TWO(__hmin, _nan)
    FUSED() FUSED(_sat) FUSED(_relu) SAME(__hcmadd(p, q, r))
    SAME(__habs(a)) SAME(__habs2(p)) SAME(__hneg(a)) SAME(__hneg2(p))
    SAME(__hisnan(a)) SAME(__hisnan2(p)) SAME(__hisinf(a))
    COMPARISONS(eq) COMPARISONS(ne) COMPARISONS(lt) COMPARISONS(le) COMPARISONS(gt) COMPARISONS(ge)
    FUNCTION(0, ceil) FUNCTION(0, floor) FUNCTION(0, rint) FUNCTION(0, trunc)
    FUNCTION(1, rcp) FUNCTION(1, sqrt) FUNCTION(1, rsqrt) FUNCTION(1, sin) FUNCTION(1, cos)
    FUNCTION(1, exp) FUNCTION(1, exp2) FUNCTION(1, exp10)
    FUNCTION(1, log) FUNCTION(1, log2) FUNCTION(1, log10)
#if CUDART_VERSION >= 12080
    FUNCTION(1, tanh) FUNCTION(2, tanh_approx)
#endif
    SAME(__low2float(p)) SAME(__high2float(p)) SAME(__lowhigh2highlow(p))
    operators(record, a, b);
    operators(record, p, q);
}

CHECKS half_math(Recorder& record, const Input& in) { math<half2>(record, in.h); }
CHECKS bfloat16_math(Recorder& record, const Input& in) { math<nv_bfloat162>(record, in.b); }
KERNEL(half_math, half_math)
KERNEL(bfloat16_math, bfloat16_math)

#define CAST_FROM(Other, value) \
    SAME(T((Other)value))       \
    if constexpr (sizeof(T) == 2) { SAME(assigned = (Other)value) }

#define CAST_BOTH_WAYS(Other, value) CAST_FROM(Other, value) SAME((Other)a)

template <class T> CHECKS casts(Recorder& record, const Input& in, T a) {
    [[maybe_unused]] T assigned;
    CAST_BOTH_WAYS(float, in.f[0]) CAST_BOTH_WAYS(double, in.d[0])
    CAST_BOTH_WAYS(short, in.u[0]) CAST_BOTH_WAYS(unsigned short, in.u[0])
    CAST_BOTH_WAYS(int, in.u[0]) CAST_BOTH_WAYS(unsigned, in.u[0])
    SAME(T(long(in.l[0]))) SAME(T((unsigned long)in.l[0])) SAME((long)a) SAME((unsigned long)a)
    CAST_BOTH_WAYS(long long, in.l[0]) CAST_BOTH_WAYS(u64, in.l[0])
    SAME((char)a) SAME((signed char)a) SAME((unsigned char)a) SAME((bool)a)
    SAME(T(bits_as<half>(in.h[0]))) SAME(T(bits_as<nv_bfloat16>(in.b[0])))
}

template <class Raw, class PairRaw, class Pair> CHECKS raw_forms(Recorder& record, Pair p) {
    const Raw raw = p.x;
    const volatile Raw volatile_raw = {raw.x};
    decltype(p.x) plain = raw;
    volatile decltype(p.x) changing = {};
    SAME(plain = Raw(p.y)) SAME(Pair(PairRaw(p))) SAME(Pair(p.y, p.x))
    changing = Raw(p.y);
    SAME(changing.operator Raw())
    changing = volatile_raw;
    SAME(changing.operator Raw())
}

#define INTEGER(name, integer, value) \
    EACH_ROUNDING(__##name##2##integer, a) EACH_ROUNDING(__##integer##2##name, value)

#define CONVERSIONS(name, Type, field)                                                          \
    CHECKS name##_conversions(Recorder& record, const Input& in) {                              \
        const Type##2 p = bits_as<Type##2>(in.field[0]), q = bits_as<Type##2>(in.field[1]);     \
        const Type a = p.x, b = q.x;                                                            \
        const float x = in.f[0], y = in.f[1];                                                   \
        SAME(__double2##name(in.d[0])) SAME(__float2##name(x)) SAME(__##name##2float(a))        \
        EACH_ROUNDING(__float2##name, x)                                                        \
        INTEGER(name, short, in.u[0]) INTEGER(name, ushort, in.u[0])                            \
        INTEGER(name, int, in.u[0]) INTEGER(name, uint, in.u[0])                                \
        INTEGER(name, ll, in.l[0]) INTEGER(name, ull, in.l[0])                                  \
        SAME(__##name##2char_rz(a)) SAME(__##name##2uchar_rz(a))                                \
        SAME(__##name##_as_short(a)) SAME(__##name##_as_ushort(a))                              \
        SAME(__short_as_##name(in.u[0])) SAME(__ushort_as_##name(in.u[0]))                      \
        SAME(make_##name##2(a, b)) SAME(__halves2##name##2(a, b)) SAME(__##name##2##name##2(a)) \
        SAME(__float2##name##2_rn(x)) SAME(__floats2##name##2_rn(x, y))                         \
        SAME(__float22##name##2_rn({x, y})) SAME(__##name##22float2(p))                         \
        SAME(__low2##name(p)) SAME(__low2##name##2(p)) SAME(__lows2##name##2(p, q))             \
        SAME(__high2##name(p)) SAME(__high2##name##2(p)) SAME(__highs2##name##2(p, q))          \
        SAME(__half_as_ushort(__float2half(x))) SAME(bits_as<short>(__hadd(a, b)))              \
        casts(record, in, a);                                                                   \
        raw_forms<Type##_raw, Type##2_raw>(record, p);                                          \
    }                                                                                           \
    KERNEL(name##_conversions, name##_conversions)

CONVERSIONS(half, __half, h)
CONVERSIONS(bfloat16, __nv_bfloat16, b)

template <class One, class Pair, class Four, __nv_fp8_interpretation_t kind>
CHECKS fp8(Recorder& record, const Input& in) {
    const float4 f{in.f[0], in.f[1], in.f[2], 1};
    const float2 f2{f.x, f.y};
    const double2 d2{in.d[0], in.d[1]};
    const half2 h = bits_as<half2>(in.h[0]);
    const nv_bfloat162 b = bits_as<nv_bfloat162>(in.b[0]);
    const unsigned bits = in.h[0];
    for (const __nv_saturation_t mode : {__NV_NOSAT, __NV_SATFINITE}) {
        SAME(__nv_cvt_double_to_fp8(d2.x, mode, kind))
        SAME(__nv_cvt_double2_to_fp8x2(d2, mode, kind))
        SAME(__nv_cvt_float_to_fp8(f.x, mode, kind)) SAME(__nv_cvt_float2_to_fp8x2(f2, mode, kind))
        SAME(__nv_cvt_halfraw_to_fp8(h.x, mode, kind))
        SAME(__nv_cvt_halfraw2_to_fp8x2(h, mode, kind))
        SAME(__nv_cvt_bfloat16raw_to_fp8(b.x, mode, kind))
        SAME(__nv_cvt_bfloat16raw2_to_fp8x2(b, mode, kind))
    }
    SAME(half(__nv_cvt_fp8_to_halfraw(bits, kind)))
    SAME(half2(__nv_cvt_fp8x2_to_halfraw2(bits, kind)))

    const One one = bits_as<One>(bits);
    casts(record, in, one);
    SAME(half(one)) SAME(nv_bfloat16(one))
    SAME(Pair(f2)) SAME(Pair(d2)) SAME(Pair(h)) SAME(Pair(b))
    SAME(half2(bits_as<Pair>(bits))) SAME(float2(bits_as<Pair>(bits)))
    SAME(Four(f)) SAME(Four(double4{d2.x, d2.y, in.d[2], 1}))
    SAME(Four(h, -h)) SAME(Four(b, -b)) SAME(float4(bits_as<Four>(bits)))
}

KERNEL(e4m3, fp8<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3>)
KERNEL(e5m2, fp8<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2>)
