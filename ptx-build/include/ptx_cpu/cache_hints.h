// Loads and stores with a hint for the GPU's caches. Here they are plain ones.
#pragma once

#include "vectors.h"

// cuda_fp16.h and cuda_bf16.h add their types with this.
#define PTX_CACHE_HINTS(T)                                        \
    inline T __ldg(const T* address) { return *address; }         \
    inline T __ldca(const T* address) { return *address; }        \
    inline T __ldcg(const T* address) { return *address; }        \
    inline T __ldcs(const T* address) { return *address; }        \
    inline T __ldlu(const T* address) { return *address; }        \
    inline T __ldcv(const T* address) { return *address; }        \
    inline void __stwb(T* address, T value) { *address = value; } \
    inline void __stcg(T* address, T value) { *address = value; } \
    inline void __stcs(T* address, T value) { *address = value; } \
    inline void __stwt(T* address, T value) { *address = value; }

#define PTX_WITH_VECTORS(T, name) \
    PTX_CACHE_HINTS(T)            \
    PTX_CACHE_HINTS(name##2)      \
    PTX_CACHE_HINTS(name##4)

PTX_WITH_VECTORS(signed char, char)
PTX_WITH_VECTORS(unsigned char, uchar)
PTX_WITH_VECTORS(short, short)
PTX_WITH_VECTORS(unsigned short, ushort)
PTX_WITH_VECTORS(int, int)
PTX_WITH_VECTORS(unsigned, uint)
PTX_WITH_VECTORS(float, float)
#undef PTX_WITH_VECTORS

PTX_CACHE_HINTS(char)
PTX_CACHE_HINTS(long)
PTX_CACHE_HINTS(unsigned long)
PTX_CACHE_HINTS(long long)
PTX_CACHE_HINTS(longlong2)
PTX_CACHE_HINTS(unsigned long long)
PTX_CACHE_HINTS(ulonglong2)
PTX_CACHE_HINTS(double)
PTX_CACHE_HINTS(double2)
