// What CUDA C++ needs to compile for the CPU. It is included before every source.
//
// Everything has internal linkage, as the user's code will have, so that modules never clash.
#pragma once

#include <cmath>
#include <limits>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <type_traits>
#include <utility>

// The build rewrites these marks after preprocessing.
#define __global__ __ptx_global__
#define __device__ __ptx_device__
#define __constant__ __ptx_device__
#define __managed__ __ptx_device__
#define __shared__ __ptx_shared__

#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __forceinline__ inline
#define __noinline__
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_assume(condition) ((void)0)

namespace {

// Only for the prototypes of host functions, whose bodies are dropped.
typedef struct CUstream_st* cudaStream_t;
typedef int cudaError_t;

template <class To, class From> To __ptx_bits(const From& from) {
    To to{};
    memcpy(static_cast<void*>(&to), &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

}

#include "ptx_cpu_vectors.h"

#include "ptx_cpu_block.h"

#include "ptx_cpu_atomics.h"
#include "ptx_cpu_math.h"
#include "ptx_cpu_sync.h"

#include <assert.h>
