// A failed assertion ends the launch with an error, and not the process.
#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define PTX_TEXT(x) #x
#define PTX_LINE(line) PTX_TEXT(line)
#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : ptx_cpu::fail("assert(" #__VA_ARGS__ ") failed at " __FILE__ ":" PTX_LINE(__LINE__)))
#endif
