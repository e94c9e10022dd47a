// As much of Microsoft's headers as the toolkit's headers and the tests need. xtask/src/wine.rs
// makes each standard header a file that includes this one.
#pragma once

// The linker refuses objects that were preprocessed for different C runtimes.
#ifdef _DLL
#pragma detect_mismatch("RuntimeLibrary", "MD_DynamicRelease")
#else
#pragma detect_mismatch("RuntimeLibrary", "MT_StaticRelease")
#endif

#define _ACRTIMP
#define _CRTIMP
#define __CRTDECL __cdecl
#define NULL 0
#define CHAR_MIN (-128)
#define INT_MAX 2147483647
#define UINT_MAX 0xffffffff

typedef unsigned __int64 size_t;
typedef __int64 ptrdiff_t;
typedef long clock_t;

// As on Windows, the 64-bit types are `long long`.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
typedef unsigned long long uintptr_t;

template <class T> bool isfinite(T);
template <class T> bool isinf(T);
template <class T> bool isnan(T);

extern "C" {
unsigned short _byteswap_ushort(unsigned short);
unsigned long _byteswap_ulong(unsigned long);
unsigned long long _byteswap_uint64(unsigned long long);
double _j0(double);
double _j1(double);
double _jn(int, double);
double _y0(double);
double _y1(double);
double _yn(int, double);
__declspec(noreturn) void exit(int);
int atexit(void (*)());
int snprintf(char*, size_t, const char*, ...);
typedef struct _iobuf FILE;
FILE* __acrt_iob_func(unsigned);
#define stderr (__acrt_iob_func(2))
int fprintf(FILE*, const char*, ...);
void abort();
}

namespace std {
struct exception {
    virtual const char* what() const;
};
using ::size_t;
struct nothrow_t {};

template <bool Condition, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;
template <class T> constexpr bool is_arithmetic_v = true;
template <class T> constexpr bool is_integral_v = false;
template <class A, class B> using _Common_float_type_t = double;
template <class T> T&& forward(T&);
}

// The stand-in for cl.exe does not define this.
#ifdef __clang__
#include "for_clang.h"
#endif
