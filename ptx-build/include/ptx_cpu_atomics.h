// Atomics and accesses with cache hints. They are templates, so a source's own overloads win.
#pragma once

namespace {
namespace ptx_cpu {

// Keeps a parameter out of deduction, so that `atomicAdd(unsigned*, 1)` works.
template <class T> using Like = typename std::enable_if<true, T>::type;

template <class T, class Change> T update(T* address, Change change) {
    T old, changed;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do changed = change(old);
    while (!__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return old;
}

}

#define PTX_ATOMIC_IN(name, result) \
    template <class T> T name(T* address, ptx_cpu::Like<T> value) { return ptx_cpu::update(address, [&](T old) { return T(result); }); }
#define PTX_ATOMIC(name, result) \
    PTX_ATOMIC_IN(name, result) PTX_ATOMIC_IN(name##_block, result) PTX_ATOMIC_IN(name##_system, result)
PTX_ATOMIC(atomicAdd, old + value)
PTX_ATOMIC(atomicSub, old - value)
PTX_ATOMIC(atomicExch, value)
PTX_ATOMIC(atomicMin, value < old ? value : old)
PTX_ATOMIC(atomicMax, value > old ? value : old)
PTX_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
PTX_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
PTX_ATOMIC(atomicAnd, old & value)
PTX_ATOMIC(atomicOr, old | value)
PTX_ATOMIC(atomicXor, old ^ value)
#undef PTX_ATOMIC
#undef PTX_ATOMIC_IN

#define PTX_CAS(name)                                                                                     \
    template <class T> T name(T* address, ptx_cpu::Like<T> expected, ptx_cpu::Like<T> value) {            \
        __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                                  \
    }
PTX_CAS(atomicCAS) PTX_CAS(atomicCAS_block) PTX_CAS(atomicCAS_system)
#undef PTX_CAS

#define PTX_LOAD(name) template <class T> T name(const T* address) { return *address; }
PTX_LOAD(__ldg) PTX_LOAD(__ldca) PTX_LOAD(__ldcg) PTX_LOAD(__ldcs) PTX_LOAD(__ldlu) PTX_LOAD(__ldcv)
#undef PTX_LOAD

#define PTX_STORE(name) template <class T> void name(T* address, ptx_cpu::Like<T> value) { *address = value; }
PTX_STORE(__stwb) PTX_STORE(__stcg) PTX_STORE(__stcs) PTX_STORE(__stwt)
#undef PTX_STORE

}
