// Prefix sums over a group. Within a warp they combine in the GPU's order, so floats round alike.
#pragma once

#include "../cooperative_groups.h"
#include "../ptx_cpu/group_operators.h"

namespace cooperative_groups {

template <class Group, class T, class Operation = plus<T>>
T inclusive_scan(const Group& group, T value, Operation operation = {}) {
    for (unsigned step = 1; step < group.size(); step *= 2) {
        const T earlier = group.shfl_up(value, step);
        if (group.thread_rank() >= step) value = operation(value, earlier);
    }
    return value;
}

template <class Group, class T, class Operation = plus<T>>
T exclusive_scan(const Group& group, T value, Operation operation = {}) {
    const T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
    return group.thread_rank() == 0 ? T{} : earlier;
}

}
