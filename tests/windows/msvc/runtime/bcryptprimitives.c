// Rust's library takes its random numbers from this function, which wine 8 lacks.

unsigned char SystemFunction036(void* buffer, unsigned long length);

__declspec(dllexport) int ProcessPrng(void* buffer, unsigned long long length) {
    return SystemFunction036(buffer, length);
}
