// Included by a file's stub, after the toolkit's crt/host_runtime.h. glue.rs fills in the names.

extern "C" {
char PTX_ANCHOR = 0;
extern const char* PTX_PREFIX_kernel;
void PTX_PREFIX_register(void (*callback)(void**));
}

#undef __cudaRegisterBinary
#undef ____cudaRegisterLinkedBinary
#define __cudaRegisterBinary(callback) PTX_PREFIX_register(callback)
#define ____cudaRegisterLinkedBinary(callback) PTX_PREFIX_register(callback)

// Any one kernel leads to the library that the runtime loads.
#define __cudaRegisterFunction(handle, kernel, ...) \
    __cudaRegisterFunction(handle, PTX_PREFIX_kernel = (kernel), __VA_ARGS__)
