// Reductions over a group. Within a warp they combine in the GPU's order, so floats round alike.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <class Group, class T, class Operation>
T reduce(const Group& group, T value, Operation operation) {
    if (std::is_same_v<Group, coalesced_group> && group.size() < warpSize) {
        return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
    }
    for (unsigned step = group.size() / 2; step > 0; step /= 2) {
        value = operation(value, group.__group.read(value, group.thread_rank() ^ step));
    }
    return value;
}

}
