// The loop over a block's threads, which the generated entry points call.
//
// A block starts as a plain loop. The first thread that has to wait for others ends that loop,
// and the runtime gives each later thread a fiber of its own.
#pragma once

#include "block.h"

namespace ptx_cpu {

using EntryPoint = void(Block* current, u32 first_thread, bool alone);

// This is mirrored in ptx-runtime's `cpu/abi.rs`.
struct Table {
    EntryPoint* const* kernels;
    const volatile void* const* variables;
    void (*flush)();
};

inline void flush() { fflush(stdout); }

// How a parameter is read from the slot that the runtime has filled.
template <class T> struct Argument {
    static constexpr size_t size = sizeof(T);
    static T& at(void* slot) { return *static_cast<T*>(slot); }
};

template <class T> struct Argument<T&> {
    static constexpr size_t size = sizeof(T*);
    static T& at(void* slot) { return **static_cast<T**>(slot); }
};

// The type of a kernel's last integer parameter. That parameter is usually a length, so the
// kernel's index usually has the same type.
template <class Last, class... Rest> struct LastInteger {
    using type = Last;
};

template <class Last, class Next, class... Rest> struct LastInteger<Last, Next, Rest...> {
    static constexpr bool fits = std::is_integral_v<Next> && sizeof(Next) >= 4 && sizeof(Next) <= 8;
    using type = typename LastInteger<std::conditional_t<fits, Next, Last>, Rest...>::type;
};

template <class... Params> constexpr auto without_noexcept(void (*kernel)(Params...)) {
    return kernel;
}

// `Sizes` are those of the parameters on the GPU. With `OneCopy`, all threads run the same copy of
// the kernel's code, which is quicker to compile and lets their places in it be compared.
template <class Pointer, Pointer Kernel, bool OneCopy, size_t... Sizes> struct Entry;

template <class... Params, void (*Kernel)(Params...), bool OneCopy, size_t... Sizes>
struct Entry<void (*const)(Params...), Kernel, OneCopy, Sizes...> {
    static_assert(((Argument<Params>::size == Sizes) && ...),
                  "the kernel's parameters differ between the CPU and the GPU");

    // A row's indices fit 31 bits if the block and the grid are no wider than this.
    static constexpr u32 row_threads = 1 << 11;
    static constexpr u32 row_blocks = 1 << 20;

    // Runs the threads from `first_thread` on, or with `alone` only that one.
    static void run(Block* current, u32 first_thread, bool alone) {
        block = current;
        // The compiler does not see that its own checks read `block` when they fail.
        __asm__ volatile("" : : "r"(block) : "memory");
        unpack(current, first_thread, alone, std::index_sequence_for<Params...>());
    }

    template <size_t... I>
    static void unpack(Block* current, u32 first_thread, bool alone, std::index_sequence<I...>) {
        void* const* slots = current->arguments;
        const bool is_row = current->size.y * current->size.z == 1;
        if (!OneCopy && !alone && is_row && current->grid.x <= row_blocks) {
            one_row(current, Argument<Params>::at(slots[I])...);
        } else {
            any_shape(current, first_thread, alone, Argument<Params>::at(slots[I])...);
        }
    }

    // The usual launch, written so that the compiler can vectorise it.
    //
    // GCC vectorises `if (i < n)` only by splitting the loop, and does that only if the loop counts
    // `i` itself and cannot overflow. The masks change no value, but prove the latter. The
    // sanitizer would turn the hint below into a test.
    __attribute__((noinline, flatten, no_sanitize("unreachable"))) static void
    one_row(Block* current, Params... arguments) {
        using Index = typename LastInteger<unsigned, Params...>::type;
        using Product = std::conditional_t<sizeof(Index) == 4, unsigned, Index>;
        const u32 width = current->size.x & (row_threads - 1);
        const u32 column = current->index.x & (row_blocks - 1);
        on_fibers = false;
        gridDim.x = current->grid.x;
        gridDim.y = current->grid.y;
        gridDim.z = current->grid.z;
        blockDim.x = width;
        blockDim.y = blockDim.z = 1;
        blockIdx.x = column;
        blockIdx.y = current->index.y;
        blockIdx.z = current->index.z;
        threadIdx.y = threadIdx.z = 0;

        const Index start = Product(column) * Product(width);
        const Index end = start + Index(width);
        for (Index i = start; i < end; i++) {
            // This shows that a 64-bit index survives the way through `threadIdx`.
            const Index thread = i - start;
            if (thread < 0 || thread >= Index(row_threads)) __builtin_unreachable();
            threadIdx.x = thread;
            Kernel(arguments...);
            if (on_fibers) break;
        }
        // The loop is not split if anything might read the last index.
        threadIdx.x = 0;
    }

    __attribute__((noinline, flatten)) static void
    any_shape(Block* current, u32 first_thread, bool alone, Params... arguments) {
        const uint3 size = current->size;
        on_fibers = false;
        gridDim.x = current->grid.x;
        gridDim.y = current->grid.y;
        gridDim.z = current->grid.z;
        blockDim.x = size.x;
        blockDim.y = size.y;
        blockDim.z = size.z;
        blockIdx = current->index;

        u32 x = first_thread % size.x;
        u32 y = first_thread / size.x % size.y;
        u32 z = first_thread / size.x / size.y;
        for (; z < size.z; z++, y = 0) {
            for (; y < size.y; y++, x = 0) {
                for (; x < size.x; x++) {
                    threadIdx.x = x;
                    threadIdx.y = y;
                    threadIdx.z = z;
                    Kernel(arguments...);
                    if (on_fibers || alone) return;
                }
            }
        }
    }
};

}
