// A module's glue. glue.rs fills in the names, and cuda/launcher.rs of ptx-runtime has the callers.
// Users' bundles hold compiled glue, so what Rust calls and what modules share never changes.

#include <cuda_runtime_api.h>
#include <exception>
#include <stdio.h>
#include <stdlib.h>
#if PTX_HAS_FATBIN
#include <fatbinary_section.h>
#endif

// Flags such as `-mabi=ms` and `/Gv` change how every function is called.
#if defined(_MSC_VER) || defined(__x86_64__)
#ifdef _MSC_VER
typedef void (__cdecl* PtxCalledAsInRust)();
#else
typedef void (__attribute__((sysv_abi))* PtxCalledAsInRust)();
#endif
template <class T> struct PtxIsAsInRust { enum { value = false }; };
template <> struct PtxIsAsInRust<PtxCalledAsInRust> { enum { value = true }; };
static_assert(PtxIsAsInRust<void (*)()>::value, "a host flag changes the calling convention, so Rust cannot call launchers; remove it");
#endif

extern "C" {
extern const unsigned long long PTX_FATBIN[];

// What every object that nvcc compiles calls. No public header declares them.
void** CUDARTAPI __cudaRegisterFatBinary(void* wrapper);
void CUDARTAPI __cudaRegisterFatBinaryEnd(void** handle);
void CUDARTAPI __cudaUnregisterFatBinary(void** handle);
}

#if PTX_HAS_FATBIN
#ifndef _MSC_VER
__attribute__((aligned(8), section(FATBIN_CONTROL_SECTION_NAME)))
#endif
static const __fatBinC_Wrapper_t wrapper = {FATBINC_MAGIC, FATBINC_VERSION, PTX_FATBIN, 0};

static void (*callbacks[PTX_FILE_COUNT])(void**);
static int callback_count;
static void** handle;

static void unregister() { __cudaUnregisterFatBinary(handle); }
#endif

// The linker may have taken another crate's runtime. Structs differ between major versions, and an
// older runtime does not fill in the fields that have been added since.
static struct PTX_PREFIX_runtime_check {
    PTX_PREFIX_runtime_check() {
        int linked = 0;
        if (cudaRuntimeGetVersion(&linked) != cudaSuccess) return;
        if (linked / 1000 == CUDART_VERSION / 1000 && linked / 10 >= CUDART_VERSION / 10) return;
        fprintf(stderr, "launchers that were compiled with CUDA %d.%d are linked with the runtime of CUDA %d.%d, "
                "which another crate or the loader's path brings; take both from one toolkit\n",
                CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, linked / 1000, linked % 1000 / 10);
        abort();
    }
} runtime_check;

// What has happened during this thread's call of a launcher. The function is inline so that all
// modules share it, since a launcher may call into any of them.
struct PtxLauncherCall {
    bool is_captured;
    bool has_left_the_capture;
    cudaError_t refused_launch;
};

inline PtxLauncherCall& ptx_launcher_call() {
    static thread_local PtxLauncherCall call;
    return call;
}

extern "C" {

// stream_calls.rs has the host code call this before it puts work on a stream.
cudaError_t PTX_PREFIX_admit(cudaStream_t stream, bool is_per_thread) {
    if (!ptx_launcher_call().is_captured) return cudaSuccess;
    if (!stream) stream = is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaStreamIsCapturing(stream, &capture);
    if (capture != cudaStreamCaptureStatusNone) return cudaSuccess;
    ptx_launcher_call().has_left_the_capture = true;
    return cudaErrorStreamCaptureUnsupported;
}

// And this after a launch.
cudaError_t PTX_PREFIX_launched(cudaError_t status) {
    if (status != cudaSuccess) ptx_launcher_call().refused_launch = status;
    return status;
}

// The host's address of one of the module's kernels, if it has any.
const char* PTX_PREFIX_kernel = 0;

// Each file calls this as the program starts. Without a fatbin nothing is registered, and the
// runtime refuses every launch.
void PTX_PREFIX_register(void (*callback)(void**)) {
#if PTX_HAS_FATBIN
    callbacks[callback_count++] = callback;
    if (callback_count < PTX_FILE_COUNT) return;
    handle = __cudaRegisterFatBinary((void*)&wrapper);
    for (int file = 0; file < PTX_FILE_COUNT; file++) callbacks[file](handle);
    __cudaRegisterFatBinaryEnd(handle);
    atexit(unregister);
#endif
}

int PTX_ANY_KERNEL(void** kernel) {
    *kernel = 0;
#if CUDART_VERSION >= 12010
    if (PTX_PREFIX_kernel) {
        cudaError_t status = cudaGetKernel((cudaKernel_t*)kernel, PTX_PREFIX_kernel);
        // The failure is reported here, and must not be taken for a launcher's.
        if (status != cudaSuccess) cudaGetLastError();
        return status;
    }
#endif
    return cudaSuccess;
}

int PTX_GUARD(void (*invoke)(void**, void*), void** arguments, void* result, bool is_captured,
              char* message, size_t capacity) {
    const int threw = -1;
    const int left_the_capture = -2;
    // A launcher can call back into Rust, and that can call another.
    struct Restore {
        PtxLauncherCall outer;
        ~Restore() { ptx_launcher_call() = outer; }
    } restore = {ptx_launcher_call()};
    ptx_launcher_call() = PtxLauncherCall{is_captured, false, cudaSuccess};
    // The runtime keeps a thread's last error until someone asks for it.
    cudaGetLastError();
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        invoke(arguments, result);
    } catch (const std::exception& exception) {
        snprintf(message, capacity, "%s", exception.what());
        cudaGetLastError();
        return threw;
    } catch (...) {
        snprintf(message, capacity, "it is no `std::exception`, so it has no message");
        cudaGetLastError();
        return threw;
    }
#else
    invoke(arguments, result);
#endif
    cudaError_t status = cudaGetLastError();
    if (ptx_launcher_call().has_left_the_capture) return left_the_capture;
    if (status == cudaSuccess) status = ptx_launcher_call().refused_launch;
    if (status != cudaSuccess) {
        snprintf(message, capacity, "%s (%s)", cudaGetErrorName(status), cudaGetErrorString(status));
    }
    return status;
}
}
