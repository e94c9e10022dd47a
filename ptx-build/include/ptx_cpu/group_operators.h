// The operations for a group's reductions and scans.
#pragma once

namespace cooperative_groups {

#define PTX_OPERATION(name, result)                     \
    template <class T> struct name {                    \
        T operator()(T a, T b) const { return result; } \
    };

// `less` and `greater` give the value that wins, and not a truth value.
PTX_OPERATION(plus, a + b)
PTX_OPERATION(less, b < a ? b : a)
PTX_OPERATION(greater, a < b ? b : a)
PTX_OPERATION(bit_and, a & b)
PTX_OPERATION(bit_or, a | b)
PTX_OPERATION(bit_xor, a ^ b)
#undef PTX_OPERATION

}
