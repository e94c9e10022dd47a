// The formats of 8 and 16 bits, to and from the processor's own.
#pragma once

namespace ptx_cpu {

struct Format {
    int exponent_bits;
    int mantissa_bits;

    // A format without infinities has numbers in their place, and a single NaN.
    bool has_infinity;

    constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    constexpr u32 sign() const { return 1u << (exponent_bits + mantissa_bits); }

    // The NaN that the GPU makes.
    constexpr u32 nan() const { return sign() - 1; }

    // What follows the largest number.
    constexpr u32 overflow() const { return has_infinity ? sign() - (1u << mantissa_bits) : nan(); }

    float widen(u32 bits) const {
        const u32 magnitude = bits & ~sign();
        const u32 shifted = magnitude << (23 - mantissa_bits);
        float value;
        if (magnitude >= overflow()) {
            value = has_infinity && magnitude == overflow() ? INFINITY : NAN;
        } else {
            // The factor moves the exponent to its place, and normalises a denormal.
            value = __uint_as_float(shifted) * __uint_as_float(u32(254 - bias()) << 23);
        }
        return bits & sign() ? -value : value;
    }

    // A copy of this in each operation would make kernels slow to compile.
    __attribute__((noinline)) u32 narrow(double value, Rounding rounding = Rounding::rn) const {
        if (value != value) return nan();
        const bool is_negative = __builtin_signbit(value);
        const u32 sign_bit = is_negative ? sign() : 0;
        if (__builtin_isinf(value)) return sign_bit | overflow();

        // Scaled like this, the neighbours of the value in this format are whole numbers.
        const int own_exponent = int(__double_as_longlong(value) >> 52 & 0x7ff) - 1023;
        const int exponent = ::max(own_exponent, 1 - bias());
        const double scale = __longlong_as_double(i64(1023 + mantissa_bits - exponent) << 52);
        const u32 mantissa = u32(__builtin_fabs(to_whole(value * scale, rounding)));

        // The mantissa's leading bit, and any carry out of it, add to the exponent.
        const u32 magnitude = (u32(exponent + bias() - 1) << mantissa_bits) + mantissa;
        const Rounding away_from_zero = is_negative ? Rounding::rd : Rounding::ru;
        const bool may_overflow = rounding == Rounding::rn || rounding == away_from_zero;
        return sign_bit | ::min(magnitude, may_overflow ? overflow() : overflow() - 1);
    }

    // Like `narrow`, but gives the largest number in place of an overflow.
    u32 narrow_saturating(double value) const {
        const u32 bits = narrow(value);
        return value == value && (bits & ~sign()) == overflow() ? bits - 1 : bits;
    }
};

constexpr Format half_format{5, 10, true};
constexpr Format bfloat16_format{8, 7, true};
constexpr Format e4m3_format{4, 3, false};
constexpr Format e5m2_format{5, 2, true};

// Rounding twice can go wrong at a tie. So where these two cannot give the exact value, they give
// one that is on the same side of every tie of a small format.

inline double for_narrowing(__int128_t whole) {
    const int dropped_bits = 11;
    const __int128_t dropped = whole & ((1 << dropped_bits) - 1);
    const bool is_exact = dropped == 0 || (whole >> 53 == 0 || whole >> 53 == -1);
    return double(is_exact ? whole : (whole - dropped) | 1 << dropped_bits);
}

inline double sum_for_narrowing(double a, double b) {
    const double sum = a + b;
    const double b_in_sum = sum - a;
    const double error = (a - (sum - b_in_sum)) + (b - b_in_sum);
    const bool is_odd = __double_as_longlong(sum) & 1;
    if (error == 0 || error != error || is_odd) return sum;
    return nextafter(sum, error > 0 ? HUGE_VAL : -HUGE_VAL);
}

}
