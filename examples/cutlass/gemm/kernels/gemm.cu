#include <cuda_fp16.h>
#include <cutlass/gemm/device/gemm.h>

using cutlass::half_t;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

// Halves go in and floats come out, on the tensor cores of Ampere and later.
using Gemm = cutlass::gemm::device::Gemm<half_t, RowMajor, half_t, ColumnMajor, float, RowMajor, float,
                                         cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80,
                                         cutlass::gemm::GemmShape<64, 64, 32>,
                                         cutlass::gemm::GemmShape<32, 32, 32>>;

// c = a b^T, where a has m rows, b has n rows, and both have k columns. Returns CUTLASS's status.
extern "C" int gemm(const half* a, const half* b, float* c, int m, int n, int k, cudaStream_t stream) {
    const Gemm::Arguments arguments({m, n, k}, {(const half_t*)a, k}, {(const half_t*)b, k}, {c, n}, {c, n});
    const cutlass::Status status = Gemm::can_implement(arguments);
    return int(status == cutlass::Status::kSuccess ? Gemm()(arguments, nullptr, stream) : status);
}
