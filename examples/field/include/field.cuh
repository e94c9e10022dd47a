// Arithmetic modulo a prime.
#pragma once

namespace field {

constexpr unsigned P = 15u * (1u << 27) + 1;

struct Fp { unsigned value; };

__device__ inline Fp multiply_add(Fp a, Fp b, Fp c) {
    return {unsigned(((unsigned long long)a.value * b.value + c.value) % P)};
}

}  // namespace field
