// One kernel or variable for each form of declaration and each rule of naming.
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

struct Params { unsigned width; float gain; };
struct Base { int a; };
struct Derived : Base { int b; };
struct Gap { char c; alignas(8) char e; };
struct __attribute__((packed)) Packed { char c; int i; };
struct Node { const Node* next; int type; };
struct Bits { unsigned x : 3, y : 9; };
struct block_q4 { signed char codes[4]; };
template <class T, int N> struct Array { T v[N]; };
struct Empty {};
struct Hidden;
union Word { float f; int i; };
enum Plain { X, Y };
enum class Mode : short { Down = -1, Up };

__constant__ float coeff[16];
__device__ int counter;
namespace stats { __device__ unsigned counts[3]; }

extern "C" {
__global__ void saxpy(float a, const float* x, float* y, unsigned n) { *y += a * *x + coeff[n]; }
__global__ void nothing() {}
__global__ void addBias(float* x) { counter = stats::counts[0]++; }
__global__ void twin(int* out) {}
__global__ void add_f32(const float* a, float b, float* out) {}
__global__ void add_f16(const half* a, half b, half* out) {}
__global__ void cast_f32_i32(const float* from, int* to) {}
__global__ void cast_u8_f64(const unsigned char* from, double* to) {}
__global__ void decode_q4(const void* blocks, float* out) {}
__global__ void decode_q8(const signed char* blocks, float* out) {}
__global__ void lacks_const(float* x, int* y) {}
__global__ void integers(signed char, short, int, long long, __int128, unsigned char,
                         unsigned short, unsigned, unsigned long long, unsigned __int128,
                         size_t n) {}
__global__ void floats(float, double, half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2) {}
__global__ void vectors(float4, uchar3, longlong2, __half2, __nv_bfloat162) {}
__global__ void flags(bool on, const bool* in, bool* out) {}
__global__ void records(Params, Derived, Gap, Packed, Node, Bits, block_q4, Array<short, 3>, Empty,
                        Word) {}
__global__ void enums(Plain, Mode) {}
__global__ void pointers(void* any, Hidden* hidden, const float& one, const float* const* rows,
                         float (*tile)[4]) {}
__global__ void match(int type, int queue, int launch) {}
__global__ void LOUD() {}
__global__ void many(int, int, int, int, int, int, int, int, int, int, int, int, int,
                     int, int, int, int, int, int, int, int, int, int, int, float* out) {}
}

__global__ void scale(float* x) {}
__global__ void scale(double* x) {}

namespace ns {
template <class T, int N> __global__ void sum(const T* in, T* out) {}
}
template __global__ void ns::sum<float, 4>(const float*, float*);
