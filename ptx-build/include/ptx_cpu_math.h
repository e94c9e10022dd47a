// The math functions and intrinsics that the C library lacks.
#pragma once

namespace {

// The user's code is in this namespace too, where its overloads would hide the library's.
using std::abs, std::fabs, std::sqrt, std::cbrt, std::exp, std::exp2, std::expm1, std::log, std::log2, std::log10;
using std::log1p, std::pow, std::sin, std::cos, std::tan, std::asin, std::acos, std::atan, std::atan2, std::sinh;
using std::cosh, std::tanh, std::erf, std::erfc, std::ceil, std::floor, std::round, std::trunc, std::rint, std::fma;
using std::fmin, std::fmax, std::fmod, std::hypot, std::copysign, std::isnan, std::isinf, std::isfinite, std::signbit;

#define PTX_EXTREME(name, compare, of_floats)                                                                   \
    template <class A, class B, class = std::enable_if_t<std::is_scalar<A>::value && std::is_scalar<B>::value>> \
    auto name(A a, B b) {                                                                                       \
        using T = decltype(a + b);                                                                              \
        if constexpr (std::is_floating_point<T>::value) return of_floats(T(a), T(b));                           \
        else return T(a) compare T(b) ? T(a) : T(b);                                                            \
    }                                                                                                           \
    inline unsigned u##name(unsigned a, unsigned b) { return name(a, b); }                                      \
    inline long long ll##name(long long a, long long b) { return name(a, b); }                                  \
    inline unsigned long long ull##name(unsigned long long a, unsigned long long b) { return name(a, b); }
PTX_EXTREME(min, <, fmin)
PTX_EXTREME(max, >, fmax)
#undef PTX_EXTREME

namespace ptx_cpu {

constexpr double pi = 3.14159265358979323846;

// Conversions to integers saturate on the GPU, and turn NaN into 0.
template <class To> To saturate(double x) {
    using Limits = std::numeric_limits<To>;
    return x != x ? 0 : x <= double(Limits::min()) ? Limits::min() : x >= double(Limits::max()) ? Limits::max() : To(x);
}

}

// Newer C libraries have some of these, and some declare the `__` names for themselves.
#define rsqrt __ptx_rsqrt
#define rsqrtf __ptx_rsqrtf
#define sinpi __ptx_sinpi
#define sinpif __ptx_sinpif
#define cospi __ptx_cospi
#define cospif __ptx_cospif
#define PTX_FUNCTION(name, result)                          \
    inline double name(double x) { return result; }         \
    inline float name(float x) { return name(double(x)); }  \
    inline float name##f(float x) { return name(x); }
PTX_FUNCTION(__ptx_rsqrt, 1 / sqrt(x))
PTX_FUNCTION(__ptx_sinpi, sin(ptx_cpu::pi * fmod(x, 2.0)))
PTX_FUNCTION(__ptx_cospi, cos(ptx_cpu::pi * fmod(x, 2.0)))
PTX_FUNCTION(rcbrt, 1 / cbrt(x))
PTX_FUNCTION(normcdf, erfc(-x * 0.70710678118654752440) / 2)
#undef PTX_FUNCTION

#define __expf expf
#define __exp10f(x) powf(10, x)
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __powf powf
#define __sincosf __ptx_sincosf
inline void __ptx_sincosf(float x, float* s, float* c) { *s = sinf(x), *c = cosf(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

// `volatile` keeps a product from being fused, which is what these are for.
#define PTX_ROUNDED(T, t)                                                             \
    inline T __##t##add_rn(T a, T b) { volatile T x = a, y = b; return x + y; }       \
    inline T __##t##sub_rn(T a, T b) { return __##t##add_rn(a, -b); }                 \
    inline T __##t##mul_rn(T a, T b) { volatile T product = a * b; return product; }  \
    inline T __##t##div_rn(T a, T b) { return a / b; }                                \
    inline T __##t##rcp_rn(T x) { return 1 / x; }                                     \
    inline T __##t##sqrt_rn(T x) { return sqrt(x); }
PTX_ROUNDED(float, f)
PTX_ROUNDED(double, d)
#undef PTX_ROUNDED

#define PTX_CONVERT(F, name, I)                                                  \
    inline I __##F##2##name##_rn(F x) { return ptx_cpu::saturate<I>(rint(x)); }  \
    inline I __##F##2##name##_rz(F x) { return ptx_cpu::saturate<I>(trunc(x)); } \
    inline I __##F##2##name##_rd(F x) { return ptx_cpu::saturate<I>(floor(x)); } \
    inline I __##F##2##name##_ru(F x) { return ptx_cpu::saturate<I>(ceil(x)); }  \
    inline F __##name##2##F##_rn(I x) { return F(x); }
#define PTX_CONVERSIONS(F) \
    PTX_CONVERT(F, int, int) PTX_CONVERT(F, uint, unsigned) PTX_CONVERT(F, ll, long long) PTX_CONVERT(F, ull, unsigned long long)
PTX_CONVERSIONS(float)
PTX_CONVERSIONS(double)
#undef PTX_CONVERSIONS
#undef PTX_CONVERT
inline float __double2float_rn(double x) { return float(x); }

inline int __float_as_int(float x) { return __ptx_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return __ptx_bits<unsigned>(x); }
inline float __int_as_float(int x) { return __ptx_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return __ptx_bits<float>(x); }
inline long long __double_as_longlong(double x) { return __ptx_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return __ptx_bits<double>(x); }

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
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t(a) * b >> 64; }
inline int __mul24(int a, int b) { return int(int64_t(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8)); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + unsigned(max(a, b)) - unsigned(min(a, b)); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) { return (uint64_t(high) << 32 | low) << n % 32 >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) { return (uint64_t(high) << 32 | low) >> n % 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; byte++) result |= ((uint64_t(high) << 32 | low) >> 8 * (selector >> 4 * byte & 7) & 255) << 8 * byte;
    return result;
}
inline int __dp4a(int a, int b, int sum) {
    for (int shift = 0; shift < 32; shift += 8) sum = unsigned(sum) + int8_t(a >> shift) * int8_t(b >> shift);
    return sum;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += uint8_t(a >> shift) * uint8_t(b >> shift);
    return sum;
}

}
