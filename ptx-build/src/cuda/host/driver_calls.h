// The stand-ins for the driver's functions. driver_calls.rs fills in the prefix.

#include <dlfcn.h>

static int without_driver() { return 34; }  // CUDA_ERROR_STUB_LIBRARY, as from NVIDIA's own stub
static int with_old_driver() { return 36; } // CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER

static void* find_in_driver(const char* name) {
    static void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver) return (void*)without_driver;
    void* function = dlsym(driver, name);
    return function ? function : (void*)with_old_driver;
}

// A jump passes on any arguments as they are.
#ifdef __x86_64__
#define PTX_JUMP(slot) "jmp *" slot "(%rip)"
#else
#define PTX_JUMP(slot) "adrp x16, " slot "; ldr x16, [x16, :lo12:" slot "]; br x16"
#endif

// The priority fills the slot before the user's static initialisers run.
#define PTX_DRIVER_CALL(name)                                                                      \
    __attribute__((used)) static void* slot_##name asm("slot_" #name);                             \
    __attribute__((constructor(101))) static void find_##name() { slot_##name = find_in_driver(#name); } \
    asm(".pushsection .text; .balign 4; .globl PTX_PREFIX_driver_" #name                           \
        "; .type PTX_PREFIX_driver_" #name ", %function; PTX_PREFIX_driver_" #name ": "            \
        PTX_JUMP("slot_" #name) "; .popsection");
