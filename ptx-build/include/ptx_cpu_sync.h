// Barriers and warp operations.
#pragma once

namespace {
namespace ptx_cpu {

// A source outside the thread's segment of the warp means the thread itself.
template <class T> T shuffle(unsigned mask, T value, int source, int width, bool allow_earlier = false) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    int own = lane(), start = own & -width;
    bool valid = source < start + width && (source >= start || allow_earlier);
    return __ptx_bits<T>(wait(Wait::Shuffle, mask, valid ? source : own, __ptx_bits<uint64_t>(value)));
}

template <class T, class Combine> T reduce(unsigned mask, T value, Combine combine) {
    unsigned lanes = wait(Wait::Ballot, mask, 0, 1);
    T result = shuffle(mask, value, __builtin_ctz(lanes), 32);
    while (lanes &= lanes - 1) result = combine(result, shuffle(mask, value, __builtin_ctz(lanes), 32));
    return result;
}

}

inline int __syncthreads_count(int predicate, unsigned line = __builtin_LINE()) {
    return ptx_cpu::wait(ptx_cpu::Wait::Barrier, 0, line, predicate != 0);
}
inline void __syncthreads(unsigned line = __builtin_LINE()) { __syncthreads_count(0, line); }
inline int __syncthreads_or(int predicate, unsigned line = __builtin_LINE()) { return __syncthreads_count(predicate, line) != 0; }
inline int __syncthreads_and(int predicate, unsigned line = __builtin_LINE()) { return !__syncthreads_or(!predicate, line); }

inline unsigned __ballot_sync(unsigned mask, int predicate) { return ptx_cpu::wait(ptx_cpu::Wait::Ballot, mask, 0, predicate != 0); }
inline void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return !__any_sync(mask, !predicate); }
inline int __uni_sync(unsigned mask, int predicate) { return __all_sync(mask, predicate) || __all_sync(mask, !predicate); }
inline unsigned __activemask(unsigned line = __builtin_LINE()) { return ptx_cpu::wait(ptx_cpu::Wait::Active, 0, line, 0); }

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return ptx_cpu::shuffle(mask, value, (ptx_cpu::lane() & -width) | (source & (width - 1)), width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return ptx_cpu::shuffle(mask, value, ptx_cpu::lane() - delta % 32, width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return ptx_cpu::shuffle(mask, value, ptx_cpu::lane() + delta % 32, width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int lanes, int width = 32) {
    return ptx_cpu::shuffle(mask, value, ptx_cpu::lane() ^ (lanes & 31), width, true);
}

template <class T> unsigned __match_any_sync(unsigned mask, T value) {
    return ptx_cpu::wait(ptx_cpu::Wait::Match, mask, 0, __ptx_bits<uint64_t>(value));
}
template <class T> unsigned __match_all_sync(unsigned mask, T value, int* all) {
    unsigned same = __match_any_sync(mask, value);
    return (*all = same == __ballot_sync(mask, 1)) ? mask : 0;
}

#define PTX_REDUCE(name, result)                                                    \
    template <class T> T __reduce_##name##_sync(unsigned mask, T value) {           \
        return ptx_cpu::reduce(mask, value, [](T a, T b) { return T(result); });    \
    }
PTX_REDUCE(add, unsigned(a) + unsigned(b))
PTX_REDUCE(min, a < b ? a : b)
PTX_REDUCE(max, a > b ? a : b)
#undef PTX_REDUCE
inline unsigned __reduce_and_sync(unsigned mask, unsigned value) { return ptx_cpu::reduce(mask, value, [](unsigned a, unsigned b) { return a & b; }); }
inline unsigned __reduce_xor_sync(unsigned mask, unsigned value) { return ptx_cpu::reduce(mask, value, [](unsigned a, unsigned b) { return a ^ b; }); }
inline unsigned __reduce_or_sync(unsigned mask, unsigned value) { return ~__reduce_and_sync(mask, ~value); }

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __nanosleep(unsigned) {}
[[noreturn]] inline void __trap() { ptx_cpu::fail("__trap() was called"); }

// A launch on the CPU starts only after the one before it has ended.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}

}
