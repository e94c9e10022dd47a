// Copies that a group makes together. Here each thread has made its share when it returns.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <class Group, class T>
void memcpy_async(const Group& group, T* to, const T* from, size_t bytes) {
    for (size_t at = group.thread_rank(); at < bytes; at += group.size()) {
        reinterpret_cast<char*>(to)[at] = reinterpret_cast<const char*>(from)[at];
    }
}

template <class Group, class T>
void memcpy_async(const Group& group, T* to, size_t to_count, const T* from, size_t from_count) {
    memcpy_async(group, to, from, ::min(to_count, from_count) * sizeof(T));
}

template <class Group> void wait(const Group& group) { group.sync(); }
template <unsigned Stages, class Group> void wait_prior(const Group& group) { group.sync(); }

}
