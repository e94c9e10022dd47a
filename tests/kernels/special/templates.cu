// Templates that vary in types and values. Each instance writes its own arguments.
#include <stdint.h>

namespace cache { enum class Kv : short { Auto, Fp8 = 3 }; }
enum Mask { Full, Causal };
using token = uint16_t;
constexpr int WIDE = 128;

template <class T, cache::Kv Kind, int Head, bool Split = false> __global__ void paged(T* out) {
    out[0] = T(Kind), out[1] = T(Head), out[2] = T(Split);
}
template __global__ void paged<token, cache::Kv::Fp8, WIDE>(token*);

template <int Rows, int Columns> struct Tile {};
template <class Shape, Mask M> __global__ void tiled(int* out) { *out = M; }

#define SHIFT(N) extern "C" __global__ void shift_by_##N(int* x) { *x <<= N; }
SHIFT(2) SHIFT(10)

// Like the shapes of CuTe, these carry nothing but their long names.
template <int N> struct compile_time_constant {};
template <class... T> struct static_layout_of_one_tile {};
using Row = static_layout_of_one_tile<compile_time_constant<128>, compile_time_constant<8>>;
using Plane = static_layout_of_one_tile<Row, Row, Row>;
struct alignas(4) Spacer {};
union Handle { int number; char bytes[40]; };
template <class Layout> __global__ void shaped(Layout, Spacer, Handle h, int* out) { *out = h.number + 1; }
template __global__ void shaped<Plane>(Plane, Spacer, Handle, int*);

extern "C" __global__ void copy_word(const void* from, void* to) { *(int*)to = *(const int*)from; }

// Kernels that are named by operation and type. `unegate` lacks one type.
#define UNARY(T, NAME, RESULT) extern "C" __global__ void NAME(T* x, unsigned n) { \
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x; \
    if (i < n) x[i] = RESULT; \
}
UNARY(float, usqr_f32, x[i] * x[i]) UNARY(float, uhalve_f32, x[i] / 2) UNARY(float, unegate_f32, -x[i])
UNARY(double, usqr_f64, x[i] * x[i]) UNARY(double, uhalve_f64, x[i] / 2)
