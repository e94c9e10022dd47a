// Conversions of floats to integers that saturate, as the GPU's do.
//
// This comes before <cmath>, whose `std::lrint` and its kin it changes.
#pragma once

namespace ptx_cpu {

// NaN gives the highest bit alone if either type has 64 bits, and else 0.
template <class To, class From> constexpr To saturated(double whole) {
    constexpr unsigned long long highest_bit = 1ull << (8 * sizeof(To) - 1);
    constexpr To lowest = To(-1) < 0 ? To(highest_bit) : 0;
    constexpr To highest = To(~lowest);
    if (whole != whole) return sizeof(To) == 8 || sizeof(From) == 8 ? To(highest_bit) : 0;
    if (whole <= double(lowest)) return lowest;
    if (whole >= double(highest)) return highest;
    return To(whole);
}

}

#define __builtin_lrint(x) ::ptx_cpu::saturated<long, double>(__builtin_rint(x))
#define __builtin_lrintf(x) ::ptx_cpu::saturated<long, float>(__builtin_rintf(x))
#define __builtin_lround(x) ::ptx_cpu::saturated<long, double>(__builtin_round(x))
#define __builtin_lroundf(x) ::ptx_cpu::saturated<long, float>(__builtin_roundf(x))
#define __builtin_llrint(x) ::ptx_cpu::saturated<long long, double>(__builtin_rint(x))
#define __builtin_llrintf(x) ::ptx_cpu::saturated<long long, float>(__builtin_rintf(x))
#define __builtin_llround(x) ::ptx_cpu::saturated<long long, double>(__builtin_round(x))
#define __builtin_llroundf(x) ::ptx_cpu::saturated<long long, float>(__builtin_roundf(x))
