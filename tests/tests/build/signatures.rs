//! Types that the compiler's intermediate files misstate or leave out, and the probes for them.

use crate::*;
use ptx_manifest::{Body, Interface, Type};

const WIDE_INTEGERS: &str = r#"
#include <third.h>
using u128 = unsigned __int128;
template <class T> using Same = T;
enum class Big : __int128 { One = 1 };
struct Mixed { Same<u128> wide; long long narrow; u128* far; union { u128 both; char c; }; };
template <class A, class B> struct Pair { A a; B b; };
class Secret { struct Inner { third_t v; } inner; public: long long open; };
struct Child : Pair<long long, u128> { int c; };
__device__ u128 table[2];
namespace outer { namespace { __device__ third_t* somewhere; } }

namespace outer {
extern "C" __global__ void aliases(u128* a, const third_t* __restrict__ b, u128 c, Same<long long>* d,
                                   Big* e, u128 (*f)[2], const u128& g) { *somewhere = 1; }
}
extern "C" __global__ void members(Mixed m, Secret s, Child c) {}
__global__ void overloaded(u128*) {}
__global__ void overloaded(Same<long long>*) {}
template <class A, class B> __global__ void generic(A* a, B* b) {}
template __global__ void generic<u128, long long>(u128*, long long*);
struct Traits { enum class Kind : short { A }; using Mode = Kind; };
template <class T> __global__ void dependent(typename T::Mode a, const typename T::Mode* b) {}
template __global__ void dependent<Traits>(Traits::Mode, const Traits::Mode*);
"#;

const LEFT_OUT: &str = r#"
struct Inner { short s[3]; };
struct Unread { signed char c; Inner inner; __int128 wide; struct Further* next; };
struct Further { int i; };
struct Incomplete;
struct Holder { int n; cudaExtent extent; };
template <class T> struct Broken { static_assert(sizeof(T) == 0, "never instantiated"); };
typedef Inner __attribute__((aligned(16))) AlignedInner;
typedef float __attribute__((aligned(16))) AlignedFloat;
struct Loose { AlignedInner inner; AlignedFloat f; };
__constant__ cudaPos origin;

extern "C" __global__ void pointed_to(const Unread* u, Incomplete* i, Broken<int>* b, Loose* l) {}
extern "C" __global__ void toolkit(cudaPitchedPtr p, Holder h, cudaChannelFormatDesc* d, dim3* grid) {}
extern "C" __global__ void declarators(int* const a, const int (*b)[2], const int** c, int* const* d,
                                       int* (*(*e)[2])[3], int (*f)[2][3]) {}

template <class F> __global__ void lambda(F f, long long* count) { *count = f(); }
void host(int x) { lambda<<<1, 1>>>([=] __device__ { return x; }, 0); }
"#;

/// A type in Rust's notation, with each field of a struct and its offset. `&` points to `const`.
fn show(interface: &Interface, ty: &Type) -> String {
    let key = match ty {
        Type::Void => return "void".into(),
        Type::Unknown(_) => return "?".into(),
        Type::Scalar(scalar) => return scalar.name().into(),
        Type::Pointer { to, constant } if *constant => return format!("&{}", show(interface, to)),
        Type::Pointer { to, .. } => return format!("*{}", show(interface, to)),
        Type::Array { of, len } => return format!("[{}; {len}]", show(interface, of)),
        Type::Named(key) => key,
    };
    let definition = &interface.types[key];
    match &definition.body {
        Body::Fields(fields) => {
            let shown = fields
                .iter()
                .map(|field| format!("{}@{}", show(interface, &field.ty), field.offset));
            format!("{{{}}}", ptx_manifest::join(shown))
        }
        Body::Enum { repr, .. } => format!("enum {}", repr.name()),
        Body::Opaque => format!("{} bytes", definition.size),
        Body::Unknown(_) => "?".into(),
    }
}

/// Each kernel and variable with its types, sorted.
fn declarations(interface: &Interface) -> Vec<String> {
    let show_value = |value: &ptx_manifest::Value| match &value.ty {
        Some(ty) => show(interface, ty),
        None => "refused".into(),
    };
    let mut lines = Vec::new();
    for kernel in &interface.kernels {
        let name = kernel.item.name.split('<').next().unwrap();
        let params = ptx_manifest::join(kernel.params.iter().map(show_value));
        lines.push(format!("{name}({params})"));
    }
    for variable in &interface.variables {
        let ty = show_value(&variable.value);
        lines.push(format!("{}: {ty}", variable.item.name));
    }
    lines.sort();
    lines
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_128_bit_integer_is_told_from_long_long_however_it_is_named() {
    let project = project(&[
        ("k.cu", WIDE_INTEGERS),
        ("third/third.h", "using third_t = __int128;\n"),
    ]);
    for settings in [
        "",
        "relocatable lto line_info warnings_as_errors cpp_standard=Cpp11",
    ] {
        let arguments = format!("file=k.cu archs=80 flag=-isystem=third {settings}");
        project.build(&arguments).succeeds(&[]);
        assert_eq!(
            declarations(&project.module().interface),
            [
                "aliases(*u128, &i128, u128, *i64, *enum i128, *[u128; 2], &u128)",
                "dependent(enum i16, &enum i16)",
                "generic(*u128, *i64)",
                "members({u128@0, i64@16, *u128@24, 16 bytes@32}, {{i128@0}@0, i64@16}, \
                 {{i64@0, u128@16}@0, i32@32})",
                "outer::somewhere: *i128",
                "overloaded(*i64)",
                "overloaded(*u128)",
                "table: [u128; 2]",
            ],
            "{settings}"
        );
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn structs_that_the_compiler_leaves_out_are_asked_for() {
    let project = project(&[("k.cu", LEFT_OUT)]);
    project
        .build("file=k.cu archs=80 flag=--extended-lambda")
        .succeeds(&[]);
    assert_eq!(
        declarations(&project.module().interface),
        [
            "declarators(*i32, &[i32; 2], *&i32, &*i32, *[*[*i32; 3]; 2], *[[i32; 3]; 2])",
            // No probe can name this kernel, but its stub spells `long long` out.
            "lambda({i32@0}, *i64)",
            "origin: {u64@0, u64@8, u64@16}",
            "pointed_to(&{i8@0, {[i16; 3]@0}@2, i128@16, *?@32}, *?, *?, \
             *{{[i16; 3]@0}@0, f32@16})",
            "toolkit({*void@0, u64@8, u64@16, u64@24}, {i32@0, {u64@0, u64@8, u64@16}@8}, \
             *{i32@0, i32@4, i32@8, i32@12, enum i32@16}, *{u32@0, u32@4, u32@8})",
        ]
    );
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn early_structs_are_confirmed_and_no_other_type_answers_for_them() {
    let early = "struct Late; struct Base { short s; };\n\
        struct Early : Base { __int128 wide; Late* late; };\n\
        namespace a { namespace { struct Twin { __int128 wide; }; } typedef Twin Private; }\n\
        namespace a { struct Twin { long long narrow[2]; }; }\n\
        struct Late { __int128 wide; };\n\
        namespace b { struct Hidden { __int128 wide; }; int Hidden(); }\n";
    // The rest must be the larger part, or the probe reads it all.
    let rest = "static_assert(sizeof(int) == 4, \"a line that only makes the text long\");\n";
    let early = format!("{early}{}", rest.repeat(30_000));
    let project = project(&[("early.h", &early)]);
    let rows = [
        ("Early", "k({{i16@0}@0, i128@16, *{i128@0}@32})"),
        ("a::Private", "k({i128@0})"),
        ("struct b::Hidden", "k({i128@0})"),
    ];
    for (number, (ty, _)) in rows.iter().enumerate() {
        let kernel =
            format!("extern \"C\" __global__ void k({ty} x) {{ x.wide = 1; Late late = {{}}; }}");
        project.write(
            &format!("k{number}.cu"),
            format!("#include \"early.h\"\n{kernel}"),
        );
    }
    project.build("dir=. archs=compute_80").succeeds(&[]);
    for (built, (_, expected)) in project.modules().iter().zip(rows) {
        assert_eq!(declarations(&built.interface), [expected]);
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_probe_leaves_the_code_as_nvcc_makes_it() {
    let source = "struct Unread { int a; };\n\
        extern \"C\" __global__ void k(Unread* u, cudaExtent e, size_t* out) { *out = e.width; }\n";
    let project = project(&[("k.cu", source)]);
    project.build("file=k.cu archs=80").succeeds(&[]);
    let built = project.module();
    assert_eq!(built.interface.types["Unread"].size, 4);

    let mut plain = Command::new(nvcc());
    plain.args(["-cubin", "-arch=sm_80", "k.cu", "-o", "../k.cubin"]);
    Ran::of(plain.current_dir(project.path(""))).succeeds(&[]);
    let theirs = fs::read(project.path("../k.cubin")).unwrap();
    let ours = built.image("sm_80");
    let machine_code = ptx_manifest::readers::cubin::machine_code;
    assert_eq!(machine_code(&ours), machine_code(&theirs));
}
