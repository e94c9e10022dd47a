// Describes a kernel's parameters as a list of numbers, which reflect.rs reads. Each type is a
// letter, its size and its alignment, and then what is inside it. NVRTC has no standard library to
// take traits from.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace __ptx {

using Number = unsigned long long;
template <Number...> struct Numbers {};
template <Number... A, Number... B>
__device__ Numbers<A..., B...> operator+(Numbers<A...>, Numbers<B...>) { return {}; }

// Its mangled name holds the numbers.
template <class> __device__ char answer;

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T> constexpr bool is_const = same<T, const T>;

template <class T, class = void> constexpr bool is_complete = false;
template <class T> constexpr bool is_complete<T, decltype(void(sizeof(T)))> = true;
template <class T, class = void> constexpr bool is_integer = false;
template <class T> constexpr bool is_integer<T, decltype(void(T() | T()))> = !__is_class(T);
// Only an enum whose integer the source fixes can be made from a number in braces.
template <class T, class = void> constexpr bool is_fixed = false;
template <class T> constexpr bool is_fixed<T, decltype(void(T{0}))> = true;

// A type without its outermost `const`, `volatile` and `__restrict__`. A reference is passed as a
// pointer, so it counts as one.
template <class T> struct Bare { using type = T; };
template <class T> struct Bare<const T> : Bare<T> {};
template <class T> struct Bare<volatile T> : Bare<T> {};
template <class T> struct Bare<const volatile T> : Bare<T> {};
template <class T> struct Bare<T* __restrict__> { using type = T*; };
template <class T> struct Bare<T&> { using type = T*; };
template <class T> struct Type {};
template <class T> using bare = Type<typename Bare<T>::type>;

// C++ cannot list a struct's fields, but a structured binding names them if it is told how many
// there are. So each parameter has a shape: `Unread`, or else a `List` with a shape for each field
// of the struct that it is or leads to. reflect.rs names those, and specialises `Bind` for each count.
template <class...> struct List {};
struct Unread {};
template <int Count> struct Bind;
template <class... F> struct Fields { const volatile void* addresses[sizeof...(F)]; };

// A path is the `List` of the structs that lead to a type, until one of them comes up again. As for
// a declaration, that one is read once more, but no struct that it points to.
struct Repeating {};
template <class T> __device__ Repeating enter(Repeating) { return {}; }
template <class T, class... Outer> __device__ auto enter(List<Outer...>) {
    if constexpr ((same<T, Outer> || ...)) return Repeating();
    else return List<T, Outer...>();
}

// A field's offset is that of the byte which has the same address. No code refers to `overlay`.
#pragma nv_diag_suppress 20096
template <class T> union Overlay { char bytes[sizeof(T)]; T value; };
template <class T> extern const Overlay<T> overlay;
template <class T> __device__ constexpr Number offset_of(const volatile void* field, Number from) {
    while (field != &overlay<T>.bytes[from]) from++;
    return from;
}

// Nor can C++ tell a name, but it can be asked whether a type has one. names.rs writes a struct for
// each word that may be a name, and defines `Words`: the `Spellings` of Rust's names, and `All`.
template <class T> struct Words;
template <class F, class C> __device__ const volatile void* member_address(F C::*, const volatile void*);

template <bool Holds, class Answer> __device__ auto only_if(Answer answer) {
    if constexpr (Holds) return answer;
    else return Numbers<>();
}

template <class T, Number Offset, class... Word> __device__ auto field_name(List<Word...>) {
    return (only_if<Word::template field<T>(0) == &overlay<T>.bytes[Offset]>(Word::spelled()) + ... + Numbers<0>());
}

template <auto V> using value = Numbers<(__underlying_type(decltype(V))(V) < 0), Number(V)>;

template <class T, class... Word> __device__ auto enumerators(List<Word...>) {
    return (Word::template enumerator<T>(0) + ... + Numbers<0>());
}

// Each field is its offset, whether it is `mutable`, its name, and its type.
template <class T, int Count, Number From, class Path> __device__ Numbers<> fields(List<>, List<>, Path) { return {}; }
template <class T, int Count, Number From, class F, class... Rest, class Shape, class... Shapes, class Path>
__device__ auto fields(List<F, Rest...>, List<Shape, Shapes...>, Path path) {
    constexpr auto bound = Bind<Count>::template of<T>();
    constexpr Number offset = offset_of<T>(bound.addresses[Count - 1 - sizeof...(Rest)], From);
    return Numbers<offset, !is_const<F>>() + field_name<T, offset>(typename Words<T>::Spellings()) +
        describe(bare<F>(), Shape(), path) + fields<T, Count, offset + sizeof(F)>(List<Rest...>(), List<Shapes...>(), path);
}

template <class T, class... F, class... Shapes, class Path> __device__ auto record(Fields<F...>, List<Shapes...> shapes, Path path) {
    return Numbers<'r', sizeof(T), alignof(T), sizeof...(F)>() + fields<T, sizeof...(F), 0>(List<F...>(), shapes, path);
}
template <class T, class... Shapes, class Path> __device__ auto record(List<Shapes...> shapes, Path path) {
    // Where Rust has no fields, only a struct that wraps a single one can match.
    if constexpr (sizeof...(Shapes) == 0) return record<T>(Bind<1>::template of<T>(), List<List<>>(), path);
    else return record<T>(Bind<sizeof...(Shapes)>::template of<T>(), shapes, path);
}

template <char Letter, class T> using leaf = Numbers<Letter, sizeof(T), alignof(T)>;

template <class T, class Shape, class Path> __device__ auto describe(Type<T*>, Shape shape, Path path) {
    using Pointer = leaf<is_const<T> ? 'c' : 'p', T*>;
    if constexpr (same<Path, Repeating>) return Pointer() + describe(bare<T>(), Unread(), path);
    else return Pointer() + describe(bare<T>(), shape, path);
}
template <class T, Number N, class Shape, class Path> __device__ auto describe(Type<T[N]>, Shape shape, Path path) {
    return leaf<'a', T[N]>() + Numbers<N>() + describe(bare<T>(), shape, path);
}
template <class T, class Shape, class Path> __device__ auto describe(Type<T>, Shape shape, Path path) {
    if constexpr (same<T, void>) return Numbers<'v', 0, 1>();
    else if constexpr (!is_complete<T>) return Numbers<'?', 0, 1>();
    else if constexpr (same<T, bool>) return leaf<'b', T>();
    else if constexpr (same<T, float>) return leaf<'f', T>();
    else if constexpr (same<T, double>) return leaf<'d', T>();
    else if constexpr (same<T, __half>) return leaf<'h', T>();
    else if constexpr (same<T, __nv_bfloat16>) return leaf<'B', T>();
    else if constexpr (same<T, __nv_fp8_e4m3>) return leaf<'4', T>();
    else if constexpr (same<T, __nv_fp8_e5m2>) return leaf<'5', T>();
    else if constexpr (__is_enum(T) && !is_fixed<T>) return leaf<'e', T>() + enumerators<T>(typename Words<T>::All());
    else if constexpr (__is_enum(T))
        return leaf<'E', T>() + describe(Type<__underlying_type(T)>(), shape, path) + enumerators<T>(typename Words<T>::All());
    else if constexpr (is_integer<T>) return leaf<(T(-1) < T(1)) ? 'i' : 'u', T>();
    else if constexpr (__is_union(T)) return leaf<'o', T>();
    else if constexpr (!__is_class(T)) return leaf<'?', T>();
    else if constexpr (__is_empty(T)) return leaf<'r', T>() + Numbers<0>();
    else if constexpr (same<Shape, Unread>) return leaf<'o', T>();
    else return record<T>(shape, enter<T>(path));
}

// With a wrong number of parameters the shapes fit nothing, and only that number is of use.
template <class... P, class... Shapes> __device__ auto parameters(void (*)(P...), List<Shapes...>) {
    if constexpr (sizeof...(P) != sizeof...(Shapes)) return (Numbers<>() + ... + describe(bare<P>(), Unread(), List<>()));
    else return (Numbers<>() + ... + describe(bare<P>(), Shapes(), List<>()));
}

}
