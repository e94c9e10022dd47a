#pragma once

template <int Count, class Step> __device__ void unrolled(Step step) {
#pragma unroll
    for (int i = 0; i < Count; i++) step(i);
}
