// Of the driver's API, device code uses only the version and the integer types.
#pragma once

#include <stdint.h>

#define CUDA_VERSION CUDART_VERSION

typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st* CUcontext;
typedef struct CUfunc_st* CUfunction;
typedef struct CUmod_st* CUmodule;
typedef struct CUstream_st* CUstream;
enum CUresult { CUDA_SUCCESS };
