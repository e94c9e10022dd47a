// Functions of `float` and `double`.
//
// Each allowance is the error in NVIDIA's programming guide, and one more unit for the CPU's own.
#include "checks.cuh"

#include <cuComplex.h>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <math_constants.h>

#define ARGUMENTS                                       \
    const float x = in.f[0], y = in.f[1], z = in.f[2];  \
    const double a = in.d[0], b = in.d[1], c = in.d[2]; \
    (void)x, (void)y, (void)z, (void)a, (void)b, (void)c;

#define ARITHMETIC(prefix, x, y)     \
    EACH_ROUNDING(prefix##add, x, y) \
    EACH_ROUNDING(prefix##sub, x, y) \
    EACH_ROUNDING(prefix##mul, x, y) \
    EACH_ROUNDING(prefix##div, x, y) \
    EACH_ROUNDING(prefix##rcp, x)    \
    EACH_ROUNDING(prefix##sqrt, x)

#define TO_INTEGERS(prefix, x)     \
    EACH_ROUNDING(prefix##int, x)  \
    EACH_ROUNDING(prefix##uint, x) \
    EACH_ROUNDING(prefix##ll, x)   \
    EACH_ROUNDING(prefix##ull, x)

CHECKS rounding(Recorder& record, const Input& in) {
    ARGUMENTS
    ARITHMETIC(__f, x, y)
    ARITHMETIC(__d, a, b)
    EACH_ROUNDING(__fmaf, x, y, z)
    EACH_ROUNDING(__fma, a, b, c)
    SAME(__frsqrt_rn(x))

    const unsigned u = in.u[0];
    const u64 l = in.l[0];
    TO_INTEGERS(__float2, x)
    TO_INTEGERS(__double2, a)
    EACH_ROUNDING(__double2float, a)
    EACH_ROUNDING(__int2float, u)
    EACH_ROUNDING(__uint2float, u)
    EACH_ROUNDING(__ll2float, l)
    EACH_ROUNDING(__ull2float, l)
    EACH_ROUNDING(__ll2double, l)
    EACH_ROUNDING(__ull2double, l)
    SAME(__int2double_rn(u)) SAME(__uint2double_rn(u))

    SAME(__float_as_int(x)) SAME(__float_as_uint(x)) SAME(__double_as_longlong(a))
    SAME(__int_as_float(u)) SAME(__uint_as_float(u)) SAME(__longlong_as_double(l))
    SAME(__double2hiint(a)) SAME(__double2loint(a)) SAME(__hiloint2double(u, in.u[1]))

#define TO_LONG(name) SAME(name##f(x)) SAME(name(x)) SAME(name(a)) SAME(std::name(x))
    TO_LONG(lrint) TO_LONG(llrint) TO_LONG(lround) TO_LONG(llround)
}
KERNEL(rounding, rounding)

#define BOTH(name, float_ulps, double_ulps) \
    CLOSE(float_ulps, name##f(x))           \
    CLOSE(float_ulps, name(x))              \
    CLOSE(double_ulps, name(a))

#define BOTH_OF_TWO(name, float_ulps, double_ulps) \
    CLOSE(float_ulps, name##f(x, y))               \
    CLOSE(double_ulps, name(a, b))

#define SINE_AND_COSINE(name, T, argument, ulps, absolute) \
    {                                                      \
        T name##_sine, name##_cosine;                      \
        name(argument, &name##_sine, &name##_cosine);      \
        NEAR(ulps, absolute, name##_sine)                  \
        NEAR(ulps, absolute, name##_cosine)                \
    }

// Where a NaN does not matter, as in `pow(1, NAN)`, the C library lets a signalling one matter.
template <class T> __device__ T quiet(T x) { return isnan(x) ? T(NAN) : x; }

CHECKS library(Recorder& record, const Input& in) {
    ARGUMENTS
    SAME(x + y) SAME(x * y) SAME(x / y) SAME(a + b) SAME(a * b) SAME(a / b)
    SAME(fmaf(x, y, z)) SAME(fma(a, b, c))
    BOTH(sqrt, 0, 0) BOTH(fabs, 0, 0) BOTH(floor, 0, 0) BOTH(ceil, 0, 0) BOTH(trunc, 0, 0)
    BOTH(round, 0, 0) BOTH(rint, 0, 0) BOTH(nearbyint, 0, 0)
    BOTH_OF_TWO(fmin, 0, 0) BOTH_OF_TWO(fmax, 0, 0) BOTH_OF_TWO(fmod, 0, 0)
    BOTH_OF_TWO(copysign, 0, 0) BOTH_OF_TWO(fdim, 0, 0)
    SAME(std::fmin(x, y)) SAME(std::fmax(x, y))
    SAME(min(x, y)) SAME(min(a, b)) SAME(min(x, b)) SAME(min(a, y))
    SAME(max(x, y)) SAME(max(a, b)) SAME(max(x, b)) SAME(max(a, y))

    BOTH(exp, 3, 2) BOTH(exp2, 3, 2) BOTH(exp10, 3, 3) BOTH(expm1, 2, 2)
    BOTH(log, 2, 2) BOTH(log2, 2, 2) BOTH(log10, 4, 3) BOTH(log1p, 2, 2) BOTH(cbrt, 2, 5)
    BOTH(sin, 3, 3) BOTH(cos, 3, 3) BOTH(tan, 5, 3) BOTH(asin, 3, 3) BOTH(acos, 3, 3)
    BOTH(atan, 3, 3) BOTH(sinh, 5, 4) BOTH(cosh, 4, 3) BOTH(tanh, 4, 3)
    BOTH(erf, 3, 3) BOTH(erfc, 6, 8)
    BOTH_OF_TWO(atan2, 4, 3)
    CLOSE(5, powf(quiet(x), quiet(y))) CLOSE(3, pow(quiet(a), quiet(b)))
    CLOSE(4, hypotf(quiet(x), quiet(y))) CLOSE(3, hypot(quiet(a), quiet(b)))
    SINE_AND_COSINE(sincosf, float, x, 3, 0)
    SINE_AND_COSINE(sincos, float, x, 3, 0)
    SINE_AND_COSINE(sincos, double, a, 3, 0)
}
KERNEL(library, library)

#define NORMS(name, ulps)                                              \
    CLOSE(ulps, name##3df(x, y, z)) CLOSE(ulps, name##4df(x, y, z, x)) \
    CLOSE(ulps, name##3d(a, b, c)) CLOSE(ulps, name##4d(a, b, c, a))   \
    CLOSE(ulps, name##f(3, in.f)) CLOSE(ulps, name(3, in.d))

// The CPU's versions of these are built from several of the C library's, and have more error.
CHECKS special(Recorder& record, const Input& in) {
    ARGUMENTS
    BOTH(rsqrt, 3, 2) BOTH(rcbrt, 2, 6) BOTH(sinpi, 2, 4) BOTH(cospi, 2, 4)
    BOTH(erfinv, 3, 8) BOTH(erfcinv, 5, 9) BOTH(erfcx, 5, 8)
    BOTH(normcdf, 6, 8) BOTH(normcdfinv, 6, 11)
    SINE_AND_COSINE(sincospif, float, x, 2, 0)
    SINE_AND_COSINE(sincospi, float, x, 2, 0)
    SINE_AND_COSINE(sincospi, double, a, 4, 0)
    BOTH_OF_TWO(rhypot, 3, 3)
    NORMS(norm, 4)
    NORMS(rnorm, 4)
}
KERNEL(special, special)

// Brings a finite value into the range for which an error is documented.
__device__ float below(float limit, float x) { return isfinite(x) ? fmodf(x, limit) : x; }

CHECKS fast(Recorder& record, const Input& in) {
    ARGUMENTS
    const float angle = below(3.14f, x);
    NEAR(0, 5e-7, __sinf(angle)) NEAR(0, 5e-7, __cosf(angle))
    SINE_AND_COSINE(__sincosf, float, angle, 0, 5e-7)
    NEAR(0, 3e-6, __tanf(below(1, x)))
    NEAR(0, 0x1p-11, __tanhf(x))
    CLOSE(125, __expf(x)) CLOSE(136, __exp10f(x))
    NEAR(4, 4e-7, __logf(x)) NEAR(3, 0x1p-22, __log2f(x)) NEAR(4, 0x1p-23, __log10f(x))
    CLOSE(1024, __powf(x, below(4, y)))
    CLOSE(2, __fdividef(x, y))
    SAME(fdividef(x, y)) SAME(__saturatef(x))
}
KERNEL(fast, fast)

#define BESSEL(name, ...) NEAR(12, 1e-5, name(__VA_ARGS__)) SAME(sizeof(name(__VA_ARGS__)))

CHECKS bessel(Recorder& record, const Input& in) {
    // Only an absolute error is documented for some, so this stays away from the pole at 0.
    const float x = 0.125f + fabsf(fmodf(in.f[0], 7));
    BESSEL(j0, x) BESSEL(j1, x) BESSEL(jn, 2, x) BESSEL(jn, -1, x)
    BESSEL(y0, x) BESSEL(y1, x) BESSEL(yn, 2, x) BESSEL(yn, -1, x)
}
KERNEL(bessel, bessel)

#define COMPLEX(f, p, q, r)                                               \
    SAME(cuCreal##f(p)) SAME(cuCimag##f(p)) SAME(cuConj##f(p))            \
    SAME(cuCadd##f(p, q)) SAME(cuCsub##f(p, q)) SAME(cuCmul##f(p, q))     \
    SAME(cuCdiv##f(p, q)) SAME(cuCfma##f(p, q, r)) SAME(cuCabs##f(p))

CHECKS complex_numbers(Recorder& record, const Input& in) {
    ARGUMENTS
    // The parentheses keep the build from putting its own code in place of these functions.
    const cuComplex xy = (make_cuFloatComplex)(x, y), zx = (make_cuComplex)(z, x);
    const cuDoubleComplex ab = (make_cuDoubleComplex)(a, b), ca = make_cuDoubleComplex(c, a);
    COMPLEX(f, xy, zx, make_cuComplex(y, z))
    COMPLEX(, ab, ca, make_cuDoubleComplex(b, c))
    SAME(cuComplexFloatToDouble(xy)) SAME(cuComplexDoubleToFloat(ab))
}
KERNEL(complex_numbers, complex_numbers)

template <class T> CHECKS limits(Recorder& record) {
    using Limits = cuda::std::numeric_limits<T>;
    SAME(Limits::min()) SAME(Limits::max()) SAME(Limits::lowest()) SAME(Limits::denorm_min())
    SAME(Limits::epsilon()) SAME(Limits::round_error()) SAME(Limits::infinity())
    SAME(Limits::quiet_NaN()) SAME(+Limits::has_infinity) SAME(+Limits::is_iec559)
    SAME(+Limits::digits) SAME(+Limits::digits10) SAME(+Limits::max_digits10)
    SAME(+Limits::min_exponent) SAME(+Limits::max_exponent)
    SAME(+Limits::min_exponent10) SAME(+Limits::max_exponent10)
    SAME(+cuda::std::is_floating_point_v<T>) SAME(+cuda::std::is_arithmetic_v<T>)
    SAME(+cuda::std::is_signed_v<T>)
}

#define NAMED(name) SAME(CUDART_##name)
#define IN_BOTH(name) SAME(CUDART_##name) NAMED(name##_F)
#define IN_PARTS(name) NAMED(name##_HI) NAMED(name##_LO)

CHECKS constants(Recorder& record, const Input&) {
    IN_BOTH(ZERO) IN_BOTH(NEG_ZERO) IN_BOTH(ONE) IN_BOTH(INF) IN_BOTH(NAN) IN_BOTH(MIN_DENORM)
    IN_BOTH(THIRD) IN_BOTH(SQRT_HALF) IN_BOTH(SQRT_TWO) IN_BOTH(PI) IN_BOTH(PIO2) IN_BOTH(PIO4)
    IN_BOTH(3PIO4) IN_BOTH(2_OVER_PI) IN_BOTH(L2E) IN_BOTH(L2T) IN_BOTH(LG2) IN_BOTH(LGE)
    IN_BOTH(LN2) IN_BOTH(LNT) IN_BOTH(LNPI) IN_BOTH(TWO_TO_23)
    NAMED(MAX_NORMAL_F) NAMED(NORM_HUGE_F) NAMED(SQRT_2_OVER_PI_F) NAMED(TWO_TO_M126_F)
    NAMED(TWO_TO_24_F) NAMED(TWO_TO_31_F) NAMED(TWO_TO_32_F) NAMED(TWO_TO_126_F)
    NAMED(TWO_TO_M1022) NAMED(TWO_TO_M54) NAMED(TWO_TO_52) NAMED(TWO_TO_53) NAMED(TWO_TO_54)
    NAMED(TWOTHIRD) NAMED(SQRT_2PI) NAMED(SQRT_PIO2) NAMED(SQRT_2OPI)
    IN_PARTS(SQRT_HALF) IN_PARTS(PI) IN_PARTS(PIO2) IN_PARTS(PIO4) IN_PARTS(SQRT_2PI)
    IN_PARTS(SQRT_PIO2) IN_PARTS(L2E) IN_PARTS(LG2) IN_PARTS(LGE) IN_PARTS(LN2) IN_PARTS(LNT)

#define IN_16_BITS(name) NAMED(name##_FP16) NAMED(name##_BF16)
    IN_16_BITS(ZERO) IN_16_BITS(NEG_ZERO) IN_16_BITS(ONE) IN_16_BITS(MIN_DENORM)
    IN_16_BITS(MAX_NORMAL) IN_16_BITS(INF) IN_16_BITS(NAN)

    limits<half>(record);
    limits<nv_bfloat16>(record);
    limits<__nv_fp8_e4m3>(record);
    limits<__nv_fp8_e5m2>(record);
    limits<float>(record);
    limits<long long>(record);
}
KERNEL(constants, constants)
