// Records the value of each check for each thread, so that the test can compare CPU and GPU.
#pragma once

#include <cuda_fp8.h>

typedef unsigned long long u64;

// These layouts are mirrored in the test.
struct Label {
    char text[112];
    // Both are 0 for an integer.
    int exponent_bits, mantissa_bits;
    // The difference that is allowed: either will do.
    float ulps, absolute;
};

struct Input {
    double d[3];
    u64 l[3];
    float f[3];
    unsigned u[3];
    // Pairs of `half`, and of `__nv_bfloat16`.
    unsigned h[3], b[3];
};

template <class To, class From> __device__ To bits_as(const From& from) {
    To to{};
    memcpy((void*)&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

// Keeping functions apart makes these files much quicker to compile.
#define CHECKS __attribute__((noinline)) __device__ void

struct Recorder {
    u64* results;
    Label* labels;
    // Memory of the thread's own, for 32 bytes.
    void* cell;
    float ulps, absolute;

    CHECKS write(const char* text, u64 bits, int exponent_bits, int mantissa_bits) {
        *results = bits;
        results += gridDim.x * blockDim.x;
        if (blockIdx.x != 0 || threadIdx.x != 0) return;
        *labels = {{}, exponent_bits, mantissa_bits, ulps, absolute};
        for (int i = 0; i < sizeof labels->text && text[i]; i++) labels->text[i] = text[i];
        labels++;
    }

    __device__ void put(const char* text, double x) { write(text, bits_as<u64>(x), 11, 52); }
    __device__ void put(const char* text, float x) { write(text, bits_as<u64>(x), 8, 23); }
    __device__ void put(const char* text, half x) { write(text, bits_as<u64>(x), 5, 10); }
    __device__ void put(const char* text, nv_bfloat16 x) { write(text, bits_as<u64>(x), 8, 7); }
    __device__ void put(const char* text, half2 v) { put(text, v.x), put(text, v.y); }
    __device__ void put(const char* text, nv_bfloat162 v) { put(text, v.x), put(text, v.y); }
    __device__ void put(const char* text, float2 v) { put(text, v.x), put(text, v.y); }
    __device__ void put(const char* text, double2 v) { put(text, v.x), put(text, v.y); }

    __device__ void put(const char* text, float4 v) {
        put(text, v.x), put(text, v.y), put(text, v.z), put(text, v.w);
    }

    // Anything else is compared bit for bit.
    template <class T> __device__ void put(const char* text, const T& value) {
        u64 words[(sizeof(T) + 7) / 8] = {};
        memcpy(words, &value, sizeof(T));
        for (u64 word : words) write(text, word, 0, 0);
    }
};

// The same bits, except that any NaN equals any other.
#define SAME(...) record.put(#__VA_ARGS__, (__VA_ARGS__));

// At most this many units in the last place apart, or else this far apart.
#define NEAR(allowed_ulps, allowed_difference, ...)                   \
    record.ulps = allowed_ulps, record.absolute = allowed_difference; \
    SAME(__VA_ARGS__)                                                 \
    record.ulps = record.absolute = 0;

#define CLOSE(allowed_ulps, ...) NEAR(allowed_ulps, 0, __VA_ARGS__)

#define EACH_ROUNDING(name, ...) \
    SAME(name##_rn(__VA_ARGS__)) \
    SAME(name##_rz(__VA_ARGS__)) \
    SAME(name##_ru(__VA_ARGS__)) \
    SAME(name##_rd(__VA_ARGS__))

// A kernel that runs one function of checks.
#define KERNEL(name, ...)                                                            \
    extern "C" __global__ void __launch_bounds__(256)                                \
        checks_##name(const u64* inputs, u64* results, u64* labels, u64* cells) {    \
        const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;               \
        Recorder record{results + thread, (Label*)labels, cells + 4 * thread, 0, 0}; \
        __VA_ARGS__(record, ((const Input*)inputs)[thread]);                         \
    }
