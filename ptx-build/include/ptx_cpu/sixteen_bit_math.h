// Arithmetic on the types of sixteen_bit_types.h. Each result is found as a `double` and rounded.
//
// Beside the macros of that file, `PTX_HAS_OPERATORS` and `PTX_HAS_PAIR_OPERATORS` exist if the
// source leaves the operators on. In the definitions, `x`, `y` and `z` are the widened arguments.

#define PTX_UNARY(name, pair_name, result)  \
    inline PTX_ONE name(PTX_ONE a) {        \
        const double x = ptx_cpu::widen(a); \
        return PTX_NARROW(result);          \
    }                                       \
    inline PTX_PAIR pair_name(PTX_PAIR a) { return {name(a.x), name(a.y)}; }

#define PTX_BINARY(name, pair_name, result)             \
    inline PTX_ONE name(PTX_ONE a, PTX_ONE b) {         \
        const double x = ptx_cpu::widen(a);             \
        const double y = ptx_cpu::widen(b);             \
        return PTX_NARROW(result);                      \
    }                                                   \
    inline PTX_PAIR pair_name(PTX_PAIR a, PTX_PAIR b) { \
        return {name(a.x, b.x), name(a.y, b.y)};        \
    }

// `result` is an expression in `sum`.
#define PTX_FUSED(name, pair_name, result)                                         \
    inline PTX_ONE name(PTX_ONE a, PTX_ONE b, PTX_ONE c) {                         \
        const double product = double(ptx_cpu::widen(a)) * ptx_cpu::widen(b);      \
        const double sum = ptx_cpu::sum_for_narrowing(product, ptx_cpu::widen(c)); \
        return PTX_NARROW(result);                                                 \
    }                                                                              \
    inline PTX_PAIR pair_name(PTX_PAIR a, PTX_PAIR b, PTX_PAIR c) {                \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                         \
    }

#define PTX_SATURATED(value) fmin(fmax(value, 0.0), 1.0)

#define PTX_ARITHMETIC(name, op)              \
    PTX_BINARY(name, name##2, x op y)         \
    PTX_BINARY(name##_rn, name##2_rn, x op y) \
    PTX_BINARY(name##_sat, name##2_sat, PTX_SATURATED(x op y))

PTX_ARITHMETIC(__hadd, +)
PTX_ARITHMETIC(__hsub, -)
PTX_ARITHMETIC(__hmul, *)
PTX_BINARY(__hdiv, __h2div, x / y)
PTX_BINARY(__hmax, __hmax2, fmax(x, y))
PTX_BINARY(__hmin, __hmin2, fmin(x, y))
PTX_FUSED(__hfma, __hfma2, sum)
PTX_FUSED(__hfma_sat, __hfma2_sat, PTX_SATURATED(sum))
PTX_FUSED(__hfma_relu, __hfma2_relu, sum <= 0 ? 0 : sum)
PTX_UNARY(__habs, __habs2, fabs(x))
PTX_UNARY(__hneg, __hneg2, -x)

#define PTX_FUNCTION(name, result) PTX_UNARY(h##name, h2##name, result)

PTX_FUNCTION(ceil, ceil(x))
PTX_FUNCTION(floor, floor(x))
PTX_FUNCTION(rint, rint(x))
PTX_FUNCTION(trunc, trunc(x))
PTX_FUNCTION(rcp, 1 / x)
PTX_FUNCTION(sqrt, sqrt(x))
PTX_FUNCTION(rsqrt, rsqrt(x))
PTX_FUNCTION(exp, exp(x))
PTX_FUNCTION(exp2, exp2(x))
PTX_FUNCTION(exp10, exp10(x))
PTX_FUNCTION(log, log(x))
PTX_FUNCTION(log2, log2(x))
PTX_FUNCTION(log10, log10(x))
PTX_FUNCTION(sin, sin(x))
PTX_FUNCTION(cos, cos(x))

// Sources for older toolkits define these themselves.
#if CUDART_VERSION >= 12020 || __CUDA_ARCH__ >= 800
PTX_BINARY(__hmax_nan, __hmax2_nan, __builtin_isunordered(x, y) ? NAN : fmax(x, y))
PTX_BINARY(__hmin_nan, __hmin2_nan, __builtin_isunordered(x, y) ? NAN : fmin(x, y))
#endif
#if CUDART_VERSION >= 12080
PTX_FUNCTION(tanh, tanh(x))
PTX_FUNCTION(tanh_approx, tanh(x))
#endif

// Takes each pair for a complex number, and gives `a * b + c`.
inline PTX_PAIR __hcmadd(PTX_PAIR a, PTX_PAIR b, PTX_PAIR c) {
    const PTX_ONE real = __hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x));
    const PTX_ONE imaginary = __hfma(a.y, b.x, __hfma(a.x, b.y, c.y));
    return {real, imaginary};
}

// Pairs compare to a pair of ones and zeros, to a mask, or with `__hb` to whether both pass.
#define PTX_COMPARISON(name, result)                                                          \
    inline bool __h##name(PTX_ONE a, PTX_ONE b) {                                             \
        const float x = ptx_cpu::widen(a);                                                    \
        const float y = ptx_cpu::widen(b);                                                    \
        return result;                                                                        \
    }                                                                                         \
    inline PTX_PAIR __h##name##2(PTX_PAIR a, PTX_PAIR b) {                                    \
        return {PTX_NARROW(__h##name(a.x, b.x)), PTX_NARROW(__h##name(a.y, b.y))};            \
    }                                                                                         \
    inline unsigned __h##name##2_mask(PTX_PAIR a, PTX_PAIR b) {                               \
        return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0); \
    }                                                                                         \
    inline bool __hb##name##2(PTX_PAIR a, PTX_PAIR b) {                                       \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                    \
    }

// With `u`, a comparison also passes if either side is NaN.
#define PTX_COMPARISONS(name, result) \
    PTX_COMPARISON(name, result)      \
    PTX_COMPARISON(name##u, __builtin_isunordered(x, y) || (result))

PTX_COMPARISONS(eq, x == y)
PTX_COMPARISONS(ne, x < y || x > y)
PTX_COMPARISONS(lt, x < y)
PTX_COMPARISONS(le, x <= y)
PTX_COMPARISONS(gt, x > y)
PTX_COMPARISONS(ge, x >= y)

inline bool __hisnan(PTX_ONE a) { return __hneu(a, a); }
inline PTX_PAIR __hisnan2(PTX_PAIR a) { return __hneu2(a, a); }

inline int __hisinf(PTX_ONE a) {
    const float x = ptx_cpu::widen(a);
    return (x == INFINITY) - (x == -INFINITY);
}

PTX_ATOMIC(PTX_ONE, atomicAdd, __hadd(old, value))
PTX_ATOMIC(PTX_PAIR, atomicAdd, __hadd2(old, value))

#define PTX_OPERATOR(T, op, function)                                       \
    inline T operator op(const T& a, const T& b) { return function(a, b); } \
    inline T& operator op##=(T& a, const T& b) { return a = function(a, b); }

#define PTX_STEP(T, op, function, one)                           \
    inline T& operator op(T& a) { return a = function(a, one); } \
    inline T operator op(T& a, int) { return std::exchange(a, function(a, one)); }

#define PTX_RELATION(T, op, function) \
    inline bool operator op(const T& a, const T& b) { return function(a, b); }

#ifdef PTX_HAS_OPERATORS
inline PTX_ONE operator+(const PTX_ONE& a) { return a; }
inline PTX_ONE operator-(const PTX_ONE& a) { return __hneg(a); }
PTX_OPERATOR(PTX_ONE, +, __hadd)
PTX_OPERATOR(PTX_ONE, -, __hsub)
PTX_OPERATOR(PTX_ONE, *, __hmul)
PTX_OPERATOR(PTX_ONE, /, __hdiv)
PTX_STEP(PTX_ONE, ++, __hadd, PTX_NARROW(1))
PTX_STEP(PTX_ONE, --, __hsub, PTX_NARROW(1))
PTX_RELATION(PTX_ONE, ==, __heq)
PTX_RELATION(PTX_ONE, !=, __hneu)
PTX_RELATION(PTX_ONE, <, __hlt)
PTX_RELATION(PTX_ONE, <=, __hle)
PTX_RELATION(PTX_ONE, >, __hgt)
PTX_RELATION(PTX_ONE, >=, __hge)
#endif

#ifdef PTX_HAS_PAIR_OPERATORS
inline PTX_PAIR operator+(const PTX_PAIR& a) { return a; }
inline PTX_PAIR operator-(const PTX_PAIR& a) { return __hneg2(a); }
PTX_OPERATOR(PTX_PAIR, +, __hadd2)
PTX_OPERATOR(PTX_PAIR, -, __hsub2)
PTX_OPERATOR(PTX_PAIR, *, __hmul2)
PTX_OPERATOR(PTX_PAIR, /, __h2div)
PTX_STEP(PTX_PAIR, ++, __hadd2, PTX_NAME(__float2, 2_rn)(1))
PTX_STEP(PTX_PAIR, --, __hsub2, PTX_NAME(__float2, 2_rn)(1))
PTX_RELATION(PTX_PAIR, ==, __hbeq2)
PTX_RELATION(PTX_PAIR, !=, __hbneu2)
PTX_RELATION(PTX_PAIR, <, __hblt2)
PTX_RELATION(PTX_PAIR, <=, __hble2)
PTX_RELATION(PTX_PAIR, >, __hbgt2)
PTX_RELATION(PTX_PAIR, >=, __hbge2)
#endif

#undef PTX_RELATION
#undef PTX_STEP
#undef PTX_OPERATOR
#undef PTX_COMPARISONS
#undef PTX_COMPARISON
#undef PTX_FUNCTION
#undef PTX_ARITHMETIC
#undef PTX_SATURATED
#undef PTX_FUSED
#undef PTX_BINARY
#undef PTX_UNARY

// The next header that includes this file defines these anew.
#undef PTX_HAS_PAIR_OPERATORS
#undef PTX_HAS_OPERATORS
#undef PTX_HAS_CONVERSIONS
#undef PTX_NAME
#undef PTX_FORMAT
#undef PTX_OTHER
#undef PTX_PAIR_RAW
#undef PTX_PAIR
#undef PTX_ONE_RAW
#undef PTX_ONE
