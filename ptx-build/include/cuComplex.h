// Complex numbers as pairs of floats. Each function rounds at the steps where the GPU's does.
#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define PTX_COMPLEX(C, T, f)                                                             \
    inline C make_##C(T real, T imaginary) { return {real, imaginary}; }                 \
    inline T cuCreal##f(C z) { return z.x; }                                             \
    inline T cuCimag##f(C z) { return z.y; }                                             \
    inline C cuConj##f(C z) { return {z.x, -z.y}; }                                      \
    inline C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                      \
    inline C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                      \
    inline C cuCmul##f(C a, C b) {                                                       \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                           \
    }                                                                                    \
    inline C cuCfma##f(C a, C b, C c) {                                                  \
        return {a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x};               \
    }                                                                                    \
    /* Both operands are scaled first, so that the divisor's square cannot overflow. */  \
    inline C cuCdiv##f(C a, C b) {                                                       \
        const T scale = 1 / (fabs(b.x) + fabs(b.y));                                     \
        const C divisor{b.x * scale, b.y * scale};                                       \
        const C product = cuCmul##f({a.x * scale, a.y * scale}, cuConj##f(divisor));     \
        const T reciprocal = 1 / (divisor.x * divisor.x + divisor.y * divisor.y);        \
        return {product.x * reciprocal, product.y * reciprocal};                         \
    }                                                                                    \
    inline T cuCabs##f(C z) {                                                            \
        T larger = fabs(z.y);                                                            \
        T smaller = fabs(z.x);                                                           \
        if (smaller > larger) std::swap(smaller, larger);                                \
        if (larger == 0 || __builtin_isinf(larger)) return larger + smaller;             \
        const T ratio = smaller / larger;                                                \
        return larger * sqrt(1 + ratio * ratio);                                         \
    }

PTX_COMPLEX(cuFloatComplex, float, f)
PTX_COMPLEX(cuDoubleComplex, double, )
#undef PTX_COMPLEX

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {float(z.x), float(z.y)}; }
