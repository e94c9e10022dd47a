// The same bits as another type.
#pragma once

namespace ptx_cpu {

// The C library's names for these are not ours to declare.
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

// If the sizes differ, the value is cut short or filled up with zeros.
template <class To, class From> To bit_cast(const From& from) {
    To to{};
    size_t size = sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From);
    __builtin_memcpy(static_cast<void*>(&to), &from, size);
    return to;
}

}

inline int __float_as_int(float x) { return ptx_cpu::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return ptx_cpu::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return ptx_cpu::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return ptx_cpu::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return ptx_cpu::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return ptx_cpu::bit_cast<double>(x); }

inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }

inline double __hiloint2double(int high, int low) {
    return __longlong_as_double(ptx_cpu::u64(high) << 32 | unsigned(low));
}
