// What `cargo xtask release mutants` puts in place of a kernel's barriers and comparisons. Each acts as the
// original does, unless the variable MUTANT holds its number.

#include <stdlib.h>

__device__ inline bool is_mutant(int site) {
#ifdef PTX_CPU
    return atoi(getenv("MUTANT")) == site;
#else
    return false;
#endif
}

template <int Site, class T> __device__ T removable_min(T first, T second) {
    return is_mutant(Site) || first < second ? first : second;
}

// `a < b` becomes `a < Bound<..>() < b`, so that the task need not find where the operands end.
template <int Site, bool EndsALoop> struct Bound {};

template <int Site, bool EndsALoop, class T> struct Compared {
    T index;

    // A loop without its bound need never end, so it only takes one more step.
    template <class U> __device__ bool operator<(U limit) const {
        if (!is_mutant(Site)) return index < limit;
        return !EndsALoop || index <= limit;
    }
};

template <int Site, bool EndsALoop, class T>
__device__ Compared<Site, EndsALoop, T> operator<(T index, Bound<Site, EndsALoop>) {
    return {index};
}
