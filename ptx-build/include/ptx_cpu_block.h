// The interface to ptx-runtime, and the loop over a block's threads.
//
// A block starts as a plain loop. The first thread that has to wait for others ends that loop,
// and the runtime gives each later thread a fiber of its own.
#pragma once

namespace {

// The compiler keeps these in registers for as long as nothing takes their address.
__thread uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace ptx_cpu {

// These three are mirrored in ptx-runtime's `cpu/abi.rs`.
enum class Wait : unsigned { Barrier, Shuffle, Ballot, Match, Active, Fail };

struct Request {
    unsigned thread;
    Wait kind;
    unsigned mask, detail;
    uint64_t value;
};

struct Block {
    void* const* arguments;
    uint3 grid, size, index;
    void* dynamic_shared;
    uint64_t (*wait)(Block*, const Request*);
    void* (*allocate)(size_t size, size_t align);
};

__thread Block* block;
__thread bool on_fibers;

inline unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
inline unsigned lane() { return thread_rank() % 32; }

// Calls `b->wait`, which switches stacks. The processor would mispredict a return from there, so
// this jumps in and the runtime jumps back. That halves the time of a barrier.
inline uint64_t suspend(Block* b, const Request* request) {
#if defined(__x86_64__) && defined(__LP64__) && defined(__ELF__) && !defined(__APX_F__)
    uint64_t result = uintptr_t(b->wait), stack;
    // It steps over the red zone, aligns the stack, and loses the registers that a call loses.
    __asm__ volatile(
        "mov %%rsp, %[stack]; add $-128, %%rsp; and $-16, %%rsp\n"
        "lea 1f(%%rip), %%rcx; push %%rcx; jmp *%%rax\n"
        "1: mov %[stack], %%rsp"
        : "+a"(result), "+D"(b), "+S"(request), [stack] "=&r"(stack)
        :
        : "memory", "cc", "rcx", "rdx", "r8", "r9", "r10", "r11",
#ifdef __AVX512F__
          "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27",
          "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#endif
          "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
          "xmm13", "xmm14", "xmm15", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)");
    return result;
#else
    return b->wait(b, request);
#endif
}

inline uint64_t wait(Wait kind, unsigned mask, unsigned detail, uint64_t value) {
    unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    Request request{thread_rank(), kind, mask, detail, value};
    uint64_t result = suspend(block, &request);
    threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
    on_fibers = true;
    return result;
}

[[noreturn]] inline void fail(const char* message) {
    wait(Wait::Fail, 0, 0, uintptr_t(message));
    __builtin_unreachable();
}

// A worker runs one block at a time, so its blocks take turns with one copy.
template <class Variables> Variables& shared() {
    static __thread void* memory;
    if (!memory) memory = block->allocate(sizeof(Variables), alignof(Variables));
    return *static_cast<Variables*>(memory);
}

template <class T> struct Argument {
    static constexpr size_t size = sizeof(T);
    static const T& at(void* slot) { return *static_cast<const T*>(slot); }
};

template <class T> struct Argument<T&> {
    static constexpr size_t size = sizeof(T*);
    static T& at(void* slot) { return **static_cast<T**>(slot); }
};

// The type of a kernel's last integer parameter. That parameter is usually a length, so the
// kernel's index usually has the same type.
template <class Last, class... Rest> struct LastInteger { using type = Last; };
template <class Last, class Next, class... Rest> struct LastInteger<Last, Next, Rest...>
    : LastInteger<std::conditional_t<std::is_integral<Next>::value && (sizeof(Next) == 4 || sizeof(Next) == 8), Next, Last>, Rest...> {};

template <class Function, Function* Kernel, size_t... Sizes> struct Entry;

template <class... A, void (*Kernel)(A...), size_t... Sizes> struct Entry<void(A...), Kernel, Sizes...> {
    static_assert(std::is_same<std::index_sequence<Argument<A>::size...>, std::index_sequence<Sizes...>>::value,
                  "the kernel's parameters differ between the CPU and the GPU");

    // The usual launch: blocks of one row, in a grid whose indices fit 31 bits.
    //
    // GCC vectorises `if (i < n)` only by splitting the loop, and does that only if the loop counts
    // `i` itself and cannot overflow. The masks change no value, but prove the latter.
    __attribute__((noinline, flatten)) static void one_row(Block* b, A... arguments) {
        using Index = typename LastInteger<unsigned, A...>::type;
        using Product = std::conditional_t<sizeof(Index) == 4, unsigned, Index>;
        const unsigned width = b->size.x & 2047, column = b->index.x & ((1 << 20) - 1);
        block = b, on_fibers = false, gridDim = b->grid, threadIdx.y = threadIdx.z = 0;
        blockDim.x = width, blockDim.y = blockDim.z = 1;
        blockIdx.x = column, blockIdx.y = b->index.y, blockIdx.z = b->index.z;
        const Index start = Product(column) * Product(width);
        for (Index i = start, end = start + Index(width); i < end; i++) {
            // This shows that a 64-bit index survives the way through `threadIdx`.
            const Index thread = i - start;
            if (thread < 0 || thread > 2047) __builtin_unreachable();
            threadIdx.x = thread;
            Kernel(arguments...);
            if (on_fibers) break;
        }
        // The loop is not split if anything might read the last index.
        threadIdx.x = 0;
    }

    __attribute__((noinline, flatten)) static void any_shape(Block* b, unsigned first, bool alone, A... arguments) {
        const uint3 size = b->size;
        block = b, on_fibers = false, blockDim = size, gridDim = b->grid, blockIdx = b->index;
        unsigned x = first % size.x, y = first / size.x % size.y, z = first / size.x / size.y;
        for (; z < size.z; z++, y = 0) {
            for (; y < size.y; y++, x = 0) {
                for (; x < size.x; x++) {
                    threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
                    Kernel(arguments...);
                    if (on_fibers || alone) return;
                }
            }
        }
    }

    template <size_t... I> static void run(Block* b, unsigned first, bool alone, std::index_sequence<I...>) {
        if (!alone && b->size.y * b->size.z == 1 && b->grid.x <= 1 << 20) one_row(b, Argument<A>::at(b->arguments[I])...);
        else any_shape(b, first, alone, Argument<A>::at(b->arguments[I])...);
    }

    static void run(Block* b, unsigned first, bool alone) { run(b, first, alone, std::index_sequence_for<A...>()); }
};

inline void flush() { fflush(stdout); }

}
}
