// What the checks of a signature need. NVRTC has no standard library to take it from.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace __ptx {

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T, class... Others> constexpr bool one_of = (same<T, Others> || ...);

// A type without its outermost `const`, `volatile` and `__restrict__`.
template <class T> struct Bare { using type = T; };
template <class T> struct Bare<const T> : Bare<T> {};
template <class T> struct Bare<volatile T> : Bare<T> {};
template <class T> struct Bare<const volatile T> : Bare<T> {};
template <class T> struct Bare<T* __restrict__> { using type = T*; };
template <class T> using bare = typename Bare<T>::type;

// Plain `char` is a type of its own, whose sign depends on the platform.
template <class T> constexpr bool is_signed =
    one_of<T, signed char, short, int, long, long long> || (same<T, char> && char(-1) < 0);
template <class T> constexpr bool is_unsigned =
    one_of<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long> ||
    (same<T, char> && char(-1) > 0);

// A reference is passed as a pointer, so it counts as one.
template <class T> struct Pointer { static constexpr bool is = false; using to = void; };
template <class T> struct Pointer<T*> { static constexpr bool is = true; using to = T; };
template <class T> struct Pointer<T&> : Pointer<T*> {};

// What is no array has the length 0.
template <class T> struct Array { static constexpr unsigned long long len = 0; using of = void; };
template <class T, unsigned long long N> struct Array<T[N]> {
    static constexpr unsigned long long len = N;
    using of = T;
};

template <class T> struct Type { using type = T; };
template <int I, class First, class... Rest> struct Nth : Nth<I - 1, Rest...> {};
template <class First, class... Rest> struct Nth<0, First, Rest...> : Type<First> {};

// A kernel's parameter types. A position past the end gives a placeholder and no error, so that a
// wrong count is reported by its own assertion.
template <class F> struct Parameters;
template <class... A> struct Parameters<void (*)(A...)> {
    static constexpr int count = sizeof...(A);
    template <int I> using at = typename Nth<(I < count ? I : count), A..., Type<void>>::type;
};

// An answer as a type, which `decltype` can read without a call.
template <bool B> struct Is { static constexpr bool value = B; };

}
