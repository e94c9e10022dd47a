// The running block, and the services of ptx-runtime that its threads call.
#pragma once

#include "abi.h"

// Marks a function that uses the runtime's memory. In a checked module it is not instrumented, and
// so is neither inlined into a kernel nor has one inlined.
#define PTX_UNCHECKED __attribute__((no_sanitize("thread")))

// The compiler keeps these in registers for as long as nothing takes their address.
static __thread uint3 threadIdx, blockIdx;
static __thread dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace ptx_cpu {

#ifdef PTX_CHECKED
constexpr bool is_checked = true;
#else
constexpr bool is_checked = false;
#endif

static __thread Block* block;

// Whether a thread of this block has waited, so that the runtime now runs the later threads.
static __thread bool on_fibers;

__attribute__((always_inline)) inline u32 thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline u32 lane() { return thread_rank() % warpSize; }

// Calls `current->wait`, which switches stacks.
PTX_UNCHECKED inline u64 suspend(Block* current, const Request* request) {
    if (is_checked) return __checker_wait(current, request);
#if defined(__x86_64__) && defined(__LP64__) && defined(__ELF__) && !defined(__APX_F__)
    // The return-address predictor would mispredict a `ret` on another stack, so this jumps in and
    // the runtime jumps back. That halves the time of a barrier. Like a call, it steps over the red
    // zone, aligns the stack, and clobbers the caller-saved registers.
    u64 result = reinterpret_cast<u64>(current->wait);
    u64 stack;
    __asm__ volatile(
        "mov %%rsp, %[stack]\n"
        "add $-128, %%rsp\n"
        "and $-16, %%rsp\n"
        "lea 1f(%%rip), %%rcx\n"
        "push %%rcx\n"
        "jmp *%%rax\n"
        "1: mov %[stack], %%rsp"
        : "+a"(result), "+D"(current), "+S"(request), [stack] "=&r"(stack)
        :
        : "memory", "cc", "rcx", "rdx", "r8", "r9", "r10", "r11",
#ifdef __AVX512F__
          "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",
          "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
          "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#endif
          "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
          "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
          "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)");
    return result;
#else
    return current->wait(current, request);
#endif
}

// Lets the block's other threads run until the runtime has an answer for this one.
PTX_UNCHECKED inline u64 wait(Wait kind, u32 mask, u32 detail, u64 value) {
    // The others overwrite the index.
    const u32 x = threadIdx.x;
    const u32 y = threadIdx.y;
    const u32 z = threadIdx.z;
    const Request request{thread_rank(), kind, mask, detail, value};
    const u64 result = suspend(block, &request);
    threadIdx.x = x;
    threadIdx.y = y;
    threadIdx.z = z;
    on_fibers = true;
    return result;
}

// A poll is a volatile read, or an atomic operation that changes nothing. A block that polls this
// often may be waiting, and from then on its threads take turns. The second number is a prime, so
// that a loop with several polls does not always stop at the same one.
constexpr u32 polls_before_first_pause = 4096;
constexpr u32 polls_between_pauses = 61;
static __thread u32 polls_left;

// Counts what the threads do that may end a wait, but need not show in their own variables.
static __thread u32 changes;

PTX_UNCHECKED __attribute__((noinline, cold)) inline void give_way() {
    // This puts the caller's registers on the stack, where the runtime looks for progress.
    __builtin_unwind_init();
    polls_left = polls_between_pauses;
    wait(Wait::Pause, 0, 0, changes);
}

PTX_UNCHECKED inline void poll() {
    if (--polls_left == 0) give_way();
}

// Ends the launch with an error.
[[noreturn]] inline void fail(const char* message) {
    wait(Wait::Fail, 0, 0, reinterpret_cast<size_t>(message));
    __builtin_trap();
}

// The memory of one `__shared__` declaration.
//
// A worker runs one block at a time, so its blocks take turns with one copy. A thread-local
// variable would instead take that room in every thread of the process.
template <class Variables> PTX_UNCHECKED Variables& shared() {
    static __thread void* memory;
    if (!memory) {
        memory = block->allocate(sizeof(Variables), alignof(Variables));
        if (!memory) fail("there is no room for its shared memory");
    }
    return *static_cast<Variables*>(memory);
}

template <class Array> PTX_UNCHECKED Array& dynamic_shared() {
    return *static_cast<Array*>(block->dynamic_shared);
}

static __thread const SharedVariable* newest_shared;

// Tells the checker of a `__shared__` variable, once for each of the host's threads.
template <class T>
PTX_UNCHECKED T& named(T& variable, const char* name, u32 line = __builtin_LINE()) {
    if (!is_checked) return variable;
    void* memory = block->allocate(sizeof(SharedVariable), alignof(SharedVariable));
    if (!memory) fail("there is no room for its shared memory");
    Region region{u64(__builtin_addressof(variable)), 0, name, {}, Space::Shared};
    using Row = std::remove_extent_t<T>;
    if constexpr (!std::is_array_v<T> || std::extent_v<T> > 0) region.size = sizeof(T);
    if constexpr (std::is_array_v<T>) region.strides[0] = sizeof(Row);
    if constexpr (std::is_array_v<Row>) region.strides[1] = sizeof(std::remove_extent_t<Row>);
    newest_shared = &(*static_cast<SharedVariable*>(memory) = {region, line, newest_shared});
    return variable;
}

}
