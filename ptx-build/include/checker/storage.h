// The checker's own memory. No C++ library is linked, so its two containers are here.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../ptx_cpu/abi.h"

namespace ptx_cpu {

[[noreturn]] static void exceed_limit();

template <class T> static T larger(T a, T b) { return a > b ? a : b; }
template <class T> static T smaller(T a, T b) { return a < b ? a : b; }

static u64 scrambled(u64 value) {
    value *= 0x9e3779b97f4a7c15;
    return value ^ value >> 32;
}

// Zeroed memory that is all freed at once.
class Arena {
  public:
    static constexpr u64 limit_in_gib = 4;

    template <class T> T* make(size_t count = 1) {
        const size_t size = (count * sizeof(T) + 7) / 8 * 8;
        if (size > left) grow(size);
        left -= size;
        next += size;
        return reinterpret_cast<T*>(next - size);
    }

    // Counts memory towards the limit.
    void charge(size_t size) {
        total += size;
        if (total > limit_in_gib << 30) exceed_limit();
    }

    void release() {
        while (Chunk* chunk = newest) {
            newest = chunk->earlier;
            free(chunk);
        }
    }

  private:
    struct Chunk {
        Chunk* earlier;
    };

    void grow(size_t needed) {
        // Small launches clear little, and large ones get pages that the system clears on demand.
        left = larger<size_t>(needed, smaller<size_t>(total + (32 << 10), 64 << 20));
        charge(left);
        Chunk* chunk = static_cast<Chunk*>(calloc(sizeof(Chunk) + left, 1));
        if (!chunk) exceed_limit();
        chunk->earlier = newest;
        newest = chunk;
        next = reinterpret_cast<char*>(chunk + 1);
    }

    Chunk* newest;
    char* next;
    size_t left;
    u64 total;
};

// A hash table whose keys are not 0.
template <class T> class Map {
  public:
    struct Entry {
        u64 key;
        T value;
    };

    // The key's value, which is zero if it has none.
    T get(u64 key) const { return count ? slot(key).value : T{}; }

    T& at(u64 key, Arena& arena) {
        if (2 * count >= capacity) grow(arena);
        Entry& entry = slot(key);
        count += entry.key == 0;
        entry.key = key;
        return entry.value;
    }

    template <class Visit> void for_each(Visit visit) const {
        for (size_t at = 0; at < capacity; at++) {
            if (entries[at].key) visit(entries[at].key, entries[at].value);
        }
    }

  private:
    Entry& slot(u64 key) const {
        size_t at = scrambled(key) & (capacity - 1);
        while (entries[at].key && entries[at].key != key) at = (at + 1) & (capacity - 1);
        return entries[at];
    }

    void grow(Arena& arena) {
        const Map old = *this;
        capacity = larger<size_t>(64, 2 * capacity);
        entries = arena.make<Entry>(capacity);
        old.for_each([&](u64 key, T value) { slot(key) = {key, value}; });
    }

    Entry* entries;
    size_t capacity;
    size_t count;
};

}
