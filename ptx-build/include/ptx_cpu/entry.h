// The loop over a block's threads, which the generated entry points call.
//
// A block starts as a plain loop. The first thread that has to wait for others ends that loop,
// and the runtime gives each later thread a fiber of its own.
#pragma once

#include "block.h"

namespace ptx_cpu {

inline void flush() { fflush(stdout); }

// How a parameter is read from the slot that the runtime has filled.
template <class T> struct Argument {
    static constexpr size_t size = sizeof(T);
    PTX_UNCHECKED static T& at(void* slot) { return *static_cast<T*>(slot); }
};

template <class T> struct Argument<T&> {
    static constexpr size_t size = sizeof(T*);
    PTX_UNCHECKED static T& at(void* slot) { return **static_cast<T**>(slot); }
};

// The last of a kernel's arguments that is an integer of 32 or 64 bits, passed by value. It is
// usually a length, and the kernel's index usually has the same type.
template <class Last> Last last_integer(Last last) { return last; }

template <class Last, class Next, class... Rest>
auto last_integer(Last last, const Next& next, const Rest&... rest) {
    if constexpr (std::is_integral_v<Next> && (sizeof(Next) == 4 || sizeof(Next) == 8)) {
        return ptx_cpu::last_integer<Next, Rest...>(next, rest...);
    } else {
        return ptx_cpu::last_integer<Last, Rest...>(last, rest...);
    }
}

template <class... Params> constexpr auto without_noexcept(void (*kernel)(Params...)) {
    return kernel;
}

// `Sizes` are those of the parameters on the GPU. With `OneCopy`, all threads run the same copy of
// the kernel's code, which is quicker to compile and lets their call sites be compared.
template <class Pointer, Pointer Kernel, bool OneCopy, size_t... Sizes> struct Entry;

template <class... Params, void (*Kernel)(Params...), bool OneCopy, size_t... Sizes>
struct Entry<void (*const)(Params...), Kernel, OneCopy, Sizes...> {
    static_assert(((Argument<Params>::size == Sizes) && ...),
                  "the kernel's parameters differ between the CPU and the GPU");

    // A row's indices fit 31 bits if the block and the grid are no wider than this.
    static constexpr u32 row_threads = 1 << 11;
    static constexpr u32 row_blocks = 1 << 20;

    // Runs the threads from `first_thread` on, or with `alone` only that one.
    PTX_UNCHECKED static void run(Block* current, u32 first_thread, bool alone) {
        block = current;
        // The compiler does not see that its own checks read `block` when they fail.
        __asm__ volatile("" : : "r"(block) : "memory");
        if (!alone) polls_left = polls_before_first_pause;
        if (!alone && is_checked) __checker_start_block(current, &newest_shared);
        unpack(current, first_thread, alone, std::index_sequence_for<Params...>());
    }

    template <size_t... I>
    PTX_UNCHECKED static void
    unpack(Block* current, u32 first_thread, bool alone, std::index_sequence<I...>) {
        void* const* slots = current->arguments;
        if constexpr (!OneCopy) {
            const auto length = length_among(Argument<Params>::at(slots[I])...);
            if (!alone && is_row_below(current, length)) {
                return one_row(current, Argument<Params>::at(slots[I])...);
            }
        }
        any_shape(current, first_thread, alone, Argument<Params>::at(slots[I])...);
    }

    static auto length_among(const Params&... arguments) {
        return ptx_cpu::last_integer<unsigned, Params...>(~0u, arguments...);
    }

    // Whether the block has one dimension, and each of its threads a global index below `length`.
    template <class Index> static bool is_row_below(const Block* current, Index length) {
        const bool is_row = current->size.y * current->size.z == 1;
        if (!is_row || current->grid.x > row_blocks) return false;
        return Index(current->index.x + 1) * Index(current->size.x) <= length;
    }

    // The usual block, written so that the compiler can vectorise it.
    //
    // Clang does not split a loop at a kernel's `if (i < n)`, and most processors have no masked
    // stores. So this loop is only for blocks in which that test is true, and says so.
    __attribute__((noinline, flatten)) static void one_row(Block* current, Params... arguments) {
        const auto length = length_among(arguments...);
        using Index = decltype(+length);
        // The masks change no value, but prove that no index overflows.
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

        for (u32 thread = 0; thread < width; thread++) {
            if (Index(column) * Index(width) + Index(thread) >= length) __builtin_unreachable();
            threadIdx.x = thread;
            Kernel(arguments...);
            if (on_fibers) break;
        }
    }

#ifndef PTX_CHECKED
    __attribute__((noinline, flatten))
#endif
    PTX_UNCHECKED static void
    any_shape(Block* current, u32 first_thread, bool alone, Params... arguments) {
        const uint3 size = current->size;
        on_fibers = false;
        gridDim.x = current->grid.x;
        gridDim.y = current->grid.y;
        gridDim.z = current->grid.z;
        blockDim.x = size.x;
        blockDim.y = size.y;
        blockDim.z = size.z;
        // A copy of the whole struct would count as taking its address.
        blockIdx.x = current->index.x;
        blockIdx.y = current->index.y;
        blockIdx.z = current->index.z;

        u32 x = first_thread % size.x;
        u32 y = first_thread / size.x % size.y;
        u32 z = first_thread / size.x / size.y;
        for (; z < size.z; z++, y = 0) {
            for (; y < size.y; y++, x = 0) {
                for (; x < size.x; x++) {
                    threadIdx.x = x;
                    threadIdx.y = y;
                    threadIdx.z = z;
                    if (is_checked) __checker_start_thread(thread_rank());
                    Kernel(arguments...);
                    if (on_fibers || alone) return;
                }
            }
        }
    }
};

}
