// Every awkward shape of parameter, in kernels that write each field back.
#include <cstdint>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

struct Base { int a; char b; };
struct Derived : Base { char c; double d; };
struct Bits { unsigned x : 3, y : 9; };
union Word { float f; int i; };
template <class T, int N> struct Array { T v[N]; };
struct __attribute__((packed)) Packed { char c; int i; };
#pragma pack(push, 2)
struct PackedTwo { char c; int i; };
#pragma pack(pop)
struct alignas(32) Aligned { alignas(8) char c; char e; };
struct Gap { char c; alignas(8) char e; };
struct Nested { int n; float4 v; const float* p; Base b[2]; bool on; };
struct Node { const Node* next; int value; };
struct Huge { char c; __int128 wide; long long narrow; };
struct NeverRead { float x; int y; };
struct Opaque;
struct Empty {};
struct Virtual { int a; __device__ virtual void f() {} };
enum Plain { X, Y };
enum class Small : short { A = -1, B };

__constant__ Array<float, 4> weights;
namespace stats { __device__ int counts[3]; }

template <class... T> __device__ void put(double* out, T... values) { ((*out++ = double(values)), ...); }

extern "C" __global__ void records(Derived d, Bits b, Word w, Array<short, 3> a, Packed p, PackedTwo q,
                                   Aligned al, Gap g, Nested n, Empty e, Huge h, double* out) {
    put(out, d.a, d.b, d.c, d.d, b.x, b.y, w.f, a.v[0], a.v[1], a.v[2], p.c, p.i, q.c, q.i, al.c, al.e, g.c, g.e,
        n.n, n.v.x, n.v.y, n.v.z, n.v.w, *n.p, n.b[0].a, n.b[0].b, n.b[1].a, n.b[1].b, n.on,
        h.c, (long long)(h.wide >> 64), h.narrow);
}

extern "C" __global__ void scalars(Plain p, Small s, long l, char c, bool on, __int128 wide, size_t n, int,
                                   float3 v, __nv_fp8_e4m3 tiny, double* out) {
    put(out, int(p), short(s), l, c, on, (long long)(wide >> 64), (long long)wide, n, v.x, v.y, v.z, float(tiny));
}

extern "C" __global__ void pointers(const NeverRead* r, Opaque* o, const float* const* rows, void* any,
                                    float (*tile)[4], __nv_bfloat162* pairs, const float& ref, const Node* list,
                                    bool* flag, double* out) {
    put(out, uintptr_t(r), uintptr_t(o), **rows, *(char*)any, tile[1][2], float(pairs->y), ref, list->next->value);
    *flag = true;
}

extern "C" __global__ void keywords(int type, int ref, int self, int fn, int queue, int launch, int KEYWORDS,
                                    double* out) {
    put(out, type, ref, self, fn, queue, launch, KEYWORDS, weights.v[3]);
    stats::counts[2] = 9;
}

extern "C" __global__ void __cluster_dims__(2, 1, 1)
    hopper(const __grid_constant__ CUtensorMap map, cudaTextureObject_t texture, double* out) {
    put(out, map.opaque[0], map.opaque[15], texture);
}

namespace {
__global__ void hidden(double* out) { *out = 1; }
}
void launch() { hidden<<<1, 1>>>(nullptr); }

__global__ void either(float* x) { *x = 1; }
__global__ void either(double* x) { *x = 2; }

namespace tree {
template <class T, int Block> __global__ void __launch_bounds__(Block) fold(const T* in, T* out) { *out = *in; }
}
template __global__ void tree::fold<float, 256>(const float*, float*);

__global__ void polymorphic(Virtual* v, Empty) { v->a = 1; }
extern "C" __global__ void by_value(Virtual v) {}

#define COPY(T, NAME) extern "C" __global__ void NAME(const T* in, T* out) { *out = *in; }
COPY(uint8_t, copy_u8)
#if __CUDA_ARCH__ >= 1000
COPY(__nv_bfloat16, copy_bf16)
#endif

using u128 = unsigned __int128;
extern "C" __global__ void wide_alias(u128* p) { *p += 1; }
extern "C" __global__ void pitched(cudaPitchedPtr p, cudaExtent e, double* out) { put(out, p.pitch, e.depth); }
extern "C" __global__ void unread(const NeverRead* a, const NeverRead* b, const NeverRead* c) {}
