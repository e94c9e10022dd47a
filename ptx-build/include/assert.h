// A failed assertion ends the launch with an error, and not the process.

#define PTX_TEXT(x) #x
#define PTX_EXPANDED_TEXT(x) PTX_TEXT(x)
#define PTX_PLACE __FILE__ ":" PTX_EXPANDED_TEXT(__LINE__)

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : ::ptx_cpu::fail("assert(" #__VA_ARGS__ ") failed at " PTX_PLACE))
#endif
