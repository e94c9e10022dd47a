// Barriers, fences, and the other ways in which a thread stops or waits.
#pragma once

#include "block.h"

// The line tells barriers apart, since threads must not wait at different ones.
#define PTX_PLACE unsigned line = __builtin_LINE(), const char* file = __builtin_FILE()

inline int __syncthreads_count(int predicate, PTX_PLACE) {
    return int(ptx_cpu::wait(ptx_cpu::Wait::Barrier, 0, line, predicate != 0, file));
}

inline void __syncthreads(PTX_PLACE) { __syncthreads_count(0, line, file); }

inline int __syncthreads_or(int predicate, PTX_PLACE) {
    return __syncthreads_count(predicate, line, file) != 0;
}

inline int __syncthreads_and(int predicate, PTX_PLACE) {
    return __syncthreads_count(!predicate, line, file) == 0;
}

#undef PTX_PLACE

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
