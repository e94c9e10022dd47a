// A file that counts as heavy, and so is split, and that still compiles at once.
#define TEN(x) x x x x x x x x x x
#define BALLAST TEN(TEN(TEN((void)0;))) TEN(_Pragma("unroll") for (int i = 0; i < 1; i++);)

__device__ const int primes[4] = {2, 3, 5, 7};
__device__ int total;

__device__ int prime(int index) { return primes[index % 4]; }

extern "C" __global__ void first_prime(int* out) {
    BALLAST BALLAST
    *out = prime(*out);
}

extern "C" __global__ void doubled_prime(int* out) {
    BALLAST BALLAST
    *out = 2 * prime(*out);
}

extern "C" __global__ void add_to_total(int* out) { *out = total += prime(*out); }
