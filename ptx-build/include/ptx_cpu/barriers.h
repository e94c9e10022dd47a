// Barriers, fences, and the other ways in which a thread stops or waits.
#pragma once

#include "block.h"

// The line tells barriers apart, since threads must not wait at different ones.
inline int __syncthreads_count(int predicate, unsigned line = __builtin_LINE()) {
    return int(ptx_cpu::wait(ptx_cpu::Wait::Barrier, 0, line, predicate != 0));
}

inline void __syncthreads(unsigned line = __builtin_LINE()) { __syncthreads_count(0, line); }

inline int __syncthreads_or(int predicate, unsigned line = __builtin_LINE()) {
    return __syncthreads_count(predicate, line) != 0;
}

inline int __syncthreads_and(int predicate, unsigned line = __builtin_LINE()) {
    return __syncthreads_count(!predicate, line) == 0;
}

inline void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (ptx_cpu::is_checked) __checker_fence(false);
}

inline void __threadfence_system() { __threadfence(); }

// A block's threads share one thread of the host, so only the compiler can reorder them.
inline void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (ptx_cpu::is_checked) __checker_fence(true);
}

// The GPU too may sleep for any time from zero on.
inline void __nanosleep(unsigned) {}

inline long long clock64() {
    ptx_cpu::changes++;
    return clock();
}

[[noreturn]] inline void __trap() { ptx_cpu::fail("__trap() was called"); }

// A launch on the CPU starts only after the one before it has ended.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
