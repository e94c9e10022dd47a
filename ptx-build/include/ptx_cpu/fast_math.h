// The GPU's fast approximations. Here they are the accurate functions, which is within their error.
#pragma once

#include "keywords.h"

// glibc declares most of these names for itself, but exports none.
extern "C" {
inline float __cosf(float x) PTX_LIKE_LIBC { return cosf(x); }
inline float __exp10f(float x) PTX_LIKE_LIBC { return powf(10, x); }
inline float __expf(float x) PTX_LIKE_LIBC { return expf(x); }
inline float __log10f(float x) PTX_LIKE_LIBC { return log10f(x); }
inline float __log2f(float x) PTX_LIKE_LIBC { return log2f(x); }
inline float __logf(float x) PTX_LIKE_LIBC { return logf(x); }
inline float __sinf(float x) PTX_LIKE_LIBC { return sinf(x); }
inline float __tanf(float x) PTX_LIKE_LIBC { return tanf(x); }
inline float __tanhf(float x) PTX_LIKE_LIBC { return tanhf(x); }

// Unlike `powf`, it gives NaN for every negative base.
inline float __powf(float x, float y) PTX_LIKE_LIBC { return float(exp2(y * log2(double(x)))); }

inline void __sincosf(float x, float* sine, float* cosine) PTX_LIKE_LIBC {
    *sine = sinf(x);
    *cosine = cosf(x);
}
}

// The GPU multiplies by the reciprocal, and takes that for zero where it would be denormal.
inline float __fdividef(float a, float b) {
    return fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b;
}

inline float fdividef(float a, float b) { return a / b; }

inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
