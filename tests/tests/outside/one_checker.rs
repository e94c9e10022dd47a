//! One table of Rust and C++ types, through every way to declare, load or compile a signature.

use crate::*;
use Verdict::{Right, WrongInCode, WrongType};
use std::fmt::Write;

/// How a Rust type differs from a C++ one, with words that the error has.
#[derive(Clone, Copy)]
enum Verdict {
    Right,
    /// Even PTX shows it.
    WrongInCode(&'static str),
    /// The C++ compiler shows it.
    WrongType(&'static str),
}

const CPP_TYPES: &str = "
struct Size { int width, height; };
struct Floats { float x, y; };
struct Wrapped { float value; };
struct Moved { long long a; unsigned char b; alignas(4) unsigned char c; };
struct alignas(16) Quad { float lanes[4]; };
struct Far { const Floats* floats; };
struct Node { const Node* next; float value; };
struct Counted { mutable int hits; };
struct Empty {};
struct Hidden;
union Large { int i[10]; float f; };
enum Op { Add, Max, Mul };
enum class Small : short { A };
struct Args { Op op; int n; };
struct Chosen { mutable Op op; int n; };
using Row = float[4];
struct Tile { int numRows, numCols; static const int count = 2; __device__ static void first(); __device__ void second(); };
enum class Fixed : int { ADD, /* }, */ MAX, // an enum's entry, twice
    MUL = 4 / 2, FAR = -700, };
#define REST Max, Mul, Div
enum class Listed { Add, REST };
#define SOME Add, Max, Mul
enum class Shorter { SOME };
enum class Optional { Add, Max [[maybe_unused]], Mul, // the last is rare
#ifdef WITH_DIV
    Div,
#endif
};
enum class Braced { kAdd, kMax = int{1}, kMul };
struct Extent { int _width, _height; };
typedef Fixed fixed_t;
struct OneFixed { Fixed only; };
typedef enum { first, second, float_ } Unnamed;
enum class Switch : bool { Off, On };
struct Flags { Switch one, two; };
";

const RUST_TYPES: &str = "
#![allow(dead_code, non_upper_case_globals)]
use ptx_runtime::{DeviceAddr, DeviceType, Padding};
use std::ffi::c_void;
macro_rules! mirrors { ($($item:item)*) => {$(#[derive(Clone, Copy, DeviceType)] $item)*}; }
mirrors! {
    #[repr(C)] struct Size { width: i32, height: i32 }
    #[repr(C)] struct Renamed { w: i32, h: i32 }
    #[repr(C)] struct Turned { height: i32, width: i32 }
    #[repr(C)] struct Floats(f32, f32);
    #[repr(C)] struct Wrapper(f32);
    #[repr(C)] struct Tight(i64, u8, u8);
    #[repr(C)] struct Moved(i64, u8, Padding<3>, u8);
    #[repr(C)] struct Lanes([f32; 4]);
    #[repr(C)] struct Far<T>(DeviceAddr<T>);
    #[repr(C)] struct Node(DeviceAddr<Node>, f32);
    #[repr(C)] struct Counted(i32);
    #[repr(C, align(8))] struct Bytes { bytes: [u8; 16] }
    #[repr(C)] struct Args<T>(T, i32);
    #[repr(i32)] enum Op { Add, Max, Mul }
    #[repr(i32)] enum Stale { Add, Mul }
    #[repr(i32)] enum Fewer { Add, Max }
    #[repr(i32)] enum More { Add, Max, Mul, Div }
    #[repr(C)] struct Tile { num_cols: i32, num_rows: i32 }
    #[repr(C)] struct Statics { count: i32, first: i32 }
    #[repr(C)] struct Keywords { second: i32, default: i32 }
    #[repr(C)] struct Two<T>(T, T);
    #[repr(C)] struct One<T>(T);
    #[repr(i32)] enum Negative { Far = -700, Add = 0 }
    #[repr(i32)] enum Unnamed { First, Other, Float }
    #[repr(i32)] enum Reversed { Second, First }
    #[repr(u8)] enum Switch { Off, On }
    #[repr(u8)] enum Inverted { On, Off }
}
";

#[rustfmt::skip]
const CASES: &[(&str, &str, Verdict)] = &[
    ("f32", "float", Right),
    ("u64", "unsigned", WrongInCode("`u64`")),
    ("i32", "float", WrongInCode("Rust has `i32` but C++ has `f32`")),
    ("f64", "long long", WrongInCode("Rust has `f64` but")),
    ("i32", "unsigned", WrongType("Rust has `i32` but C++ has `u32`")),
    ("u8", "bool", WrongType("Rust has `u8` but C++ has `bool`")),
    ("u64", "float*", WrongType("Rust has `u64` but C++ has a pointer")),

    ("Size", "Size", Right),
    ("Renamed", "Size", Right),
    ("Turned", "Size", WrongType("C++ has `height` in another position")),
    ("Tile", "Tile", WrongType("C++ has `numCols` in another position")),
    ("Turned", "Extent", WrongType("C++ has `_height` in another position")),
    ("Statics", "Tile", Right),
    ("Keywords", "Tile", Right),
    ("Size", "Floats", WrongType("Rust has `i32` but C++ has `f32`")),
    ("Wrapper", "float", Right),
    ("f32", "Wrapped", Right),
    ("Tight", "Moved", WrongType("the offset is 9 in Rust but 12 in C++")),
    ("Lanes", "Quad", WrongInCode("is 16 bytes aligned to 4")),
    ("[u32; 10]", "Large", Right),
    ("[u32; 11]", "Large", WrongInCode("is 44 bytes")),

    ("Op", "Op", Right),
    ("i32", "Op", Right),
    ("u32", "Op", Right),
    ("i16", "Small", Right),
    ("u16", "Small", WrongType("Rust has `u16` but C++ has `i16`")),
    ("Fewer", "Op", Right),
    ("Stale", "Op", WrongType("Rust's `Mul` is 1, but C++'s `Mul` is 2")),
    ("More", "Op", WrongType("Rust's `Div` is 3, for which C++ has no enumerator")),
    ("Args<Stale>", "Args", WrongType("Rust's `Mul` is 1")),
    ("Negative", "Fixed", Right),
    ("More", "Listed", Right),
    ("More", "Optional", WrongType("Rust's `Div` is 3, for which C++ has no enumerator")),
    ("More", "Shorter", WrongType("Rust's `Div` is 3, for which C++ has no enumerator")),
    ("Op", "Braced", Right),
    ("Stale", "Listed", WrongType("Rust's `Mul` is 1")),
    ("Stale", "Fixed", WrongType("Rust's `Mul` is 1, but C++'s `MUL` is 2")),
    ("i32", "fixed_t", Right),
    ("Stale", "fixed_t", WrongType("Rust's `Mul` is 1")),
    ("DeviceAddr<More>", "const fixed_t*", WrongType("Rust's `Div` is 3")),
    ("Stale", "OneFixed", WrongType("Rust's `Mul` is 1")),
    ("One<Stale>", "Fixed", WrongType("Rust's `Mul` is 1")),
    ("Unnamed", "Unnamed", Right),
    ("Reversed", "Unnamed", WrongType("Rust's `Second` is 0, but C++'s `second` is 1")),
    ("Inverted", "Switch", WrongType("Rust's `On` is 0")),
    ("Two<Switch>", "Flags", Right),
    ("Two<std::ffi::c_char>", "Flags", Right),
    ("Two<Inverted>", "Flags", WrongType("Rust's `On` is 0")),
    ("DeviceAddr<Fewer>", "const Op*", Right),
    ("DeviceAddr<Fewer>", "Op*", WrongType("C++ may return `Mul`")),
    ("DeviceAddr<Args<Fewer>>", "const Chosen*", WrongType("C++ may return `Mul`")),
    ("DeviceAddr<Op>", "const int*", Right),
    ("DeviceAddr<Op>", "int*", WrongType("C++ may return any `i32`, but `Op` has only some")),

    ("DeviceAddr<f32>", "void*", Right),
    ("DeviceAddr<c_void>", "float*", WrongType("Rust has a pointer to `c_void`")),
    ("DeviceAddr<c_void>", "Hidden*", Right),
    ("DeviceAddr<c_void>", "Empty*", Right),
    ("DeviceAddr<u8>", "Hidden*", WrongType("declare `DeviceAddr<c_void>`")),
    ("DeviceAddr<Moved>", "Moved*", Right),
    ("DeviceAddr<Bytes>", "Moved*", Right),
    ("DeviceAddr<DeviceAddr<Floats>>", "Floats**", Right),
    ("DeviceAddr<DeviceAddr<Size>>", "Floats**", WrongType("Rust has `i32` but C++ has `f32`")),
    ("Far<Floats>", "Far", Right),
    ("Far<Size>", "Far", WrongType("Rust has `i32` but C++ has `f32`")),
    ("Node", "Node", Right),

    ("&[f32]", "const float*", Right),
    ("&mut [[f32; 4]]", "Row*", Right),
    ("&mut [[f32; 4]]", "float*", WrongType("Rust has elements of `[f32; 4]`")),
    ("&[f32]", "float*", WrongType("may write through it")),
    ("&[Counted]", "const Counted*", WrongType("may write a `mutable` member")),
    ("&[f32]", "unsigned long long", WrongType("Rust has a slice but C++ has no pointer")),
];

/// Each form of declaration. `NAME` is what an error calls the value, and `CASE` is the row.
#[rustfmt::skip]
const FORMS: [(&str, &str); 9] = [
    ("kernel", r#"kernel! { #[symbol = "kCASE_0"] unsafe fn f(NAME: TYPE); }"#),
    ("set", r#"kernel! { #[symbol = "kCASE_*"] unsafe fn f(NAME: TYPE); }"#),
    ("holes", r#"kernel! { #[symbol = "kCASE_{n}"] unsafe fn f(NAME: TYPE); }"#),
    ("family", r#"kernel! { #[symbol(u8 = "kCASE_0")] unsafe fn f<K>(NAME: TYPE); }"#),
    ("both", r#"kernel! { #[symbol(u8 = "kCASE_{n}")] unsafe fn f<K>(NAME: TYPE); }"#),
    ("launcher", r#"kernel! { unsafe extern "C" fn lCASE(NAME: TYPE); }"#),
    ("launchers", r#"kernel! { #[symbol(u8 = "lCASE")] unsafe extern "C" fn f<K>(NAME: TYPE); }"#),
    ("extern", r#"#[launchers] unsafe extern "C" { fn lCASE(NAME: TYPE); }"#),
    ("variable", r#"kernel! { #[symbol = "vCASE"] static NAME: TYPE; }"#),
];

/// These forms cannot take a buffer.
const WITHOUT_SLICES: [&str; 2] = ["extern", "variable"];

const BUILD: &str = r#"fn main() {
    ptx_build::Build::new().dir("kernels").archs(["compute_80"]).launchers(true).compile();
}"#;

/// Prints a line for each error of `dynamic` and of `rtc`, in the form of rustc's.
const AT_RUN_TIME: &str = r#"
ptx_runtime::embed!();
fn check<S: ptx_runtime::dynamic::Checkable>(case: usize) {
    use ptx_runtime::{Arch, Error, dynamic::*, rtc::*};
    let report = |form, result: Result<Kernel<S>, Error>| match result {
        Ok(_) => {}
        Err(error @ Error::WrongSignature { .. }) => println!("`c{case}_{form}` does not match {error}"),
        Err(other) => panic!("{other}"),
    };
    let name = format!("k{case}_0");
    let image = Image::from_fatbin(ptx_runtime::modules!()[0].as_bytes()).unwrap();
    report("dynamic", Module::builder("m").image(image).build().unwrap().kernel(&name));
    let sources = Sources::from_files([("k.cu", include_str!("../kernels/kernels.h"))]).unwrap();
    report("rtc", Specialization::new(&sources, "k.cu", name).compile(Arch::new(8, 0)));
}
"#;

/// Whether the output has the error that this case deserves in this form, and no other.
fn assert_verdict(output: &str, case: usize, form: &str) {
    let (rust, cpp, verdict) = CASES[case];
    let expected = match (verdict, form) {
        (Right, _) | (WrongType(_), "dynamic") => None,
        (WrongInCode(words) | WrongType(words), _) => Some(words),
    };
    let start = format!("`c{case}_{form}` does not match");
    let error = output.lines().find(|line| line.contains(&start));
    let agrees = match (expected, error) {
        (Some(words), Some(error)) => error.contains(words),
        (expected, error) => expected == error,
    };
    assert!(agrees, "{form}: `{rust}` for `{cpp}` gave {error:?}");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn every_form_gives_the_same_verdicts() {
    let mut kernels = CPP_TYPES.to_owned();
    let mut others = String::from("#include \"kernels.h\"\n");
    let mut calls = String::new();
    let mut declarations = String::from("use ptx_runtime::{kernel, launchers};\n");
    let mut declared = Vec::new();
    for (case, (rust, cpp, _)) in CASES.iter().enumerate() {
        writeln!(
            kernels,
            "extern \"C\" __global__ void k{case}_0({cpp}) {{}}"
        )
        .unwrap();
        writeln!(
            others,
            "extern \"C\" void l{case}({cpp}) {{}} __device__ {cpp} v{case};"
        )
        .unwrap();
        writeln!(calls, "check::<({rust},)>({case});").unwrap();
        for (form, text) in FORMS {
            if rust.starts_with('&') && WITHOUT_SLICES.contains(&form) {
                continue;
            }
            let name = format!("c{case}_{form}");
            let text = text.replace("CASE", &case.to_string());
            let text = text.replace("NAME", &name).replace("TYPE", rust);
            writeln!(declarations, "mod m{name} {{ use super::*; {text} }}").unwrap();
            declared.push((case, form));
        }
    }

    let _turn = turn();
    let files = [
        ("build.rs", BUILD),
        ("kernels/kernels.h", &kernels),
        ("kernels/all.cu", &others),
    ];
    let project = package("verdicts", MANY_FEATURES, &files);
    let program = format!("{RUST_TYPES}{AT_RUN_TIME}fn main() {{ {calls} }}");
    project.write("src/main.rs", &program);
    ptx_tests::project::install_nvrtc();
    let output = cargo(&project, "run").succeeds(&[]);
    for case in 0..CASES.len() {
        assert_verdict(&output, case, "dynamic");
        assert_verdict(&output, case, "rtc");
    }

    project.write("src/main.rs", program + &declarations);
    let output = cargo(&project, "check --message-format=short").fails(&[]);
    let count = output.matches("` does not match").count();
    assert!(
        output.contains(&format!("due to {count} previous errors")),
        "{output}"
    );
    for (case, form) in declared {
        assert_verdict(&output, case, form);
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn an_enum_in_a_hole_is_compared_when_the_call_is_compiled() {
    const SOURCE: &str = "
        enum class Op { Add, Max, Mul };
        template <Op> struct With {};
        template <int, class> __global__ void apply() {}
        template __global__ void apply<8, With<Op::Add>>();
        template __global__ void apply<8, With<Op::Max>>();
        template __global__ void apply<8, With<Op::Mul>>();";
    const CALL: &str = r#"
        ptx_runtime::embed!();
        ptx_runtime::kernel! { #[symbol = "apply<{n}, With<{op}>>"] unsafe fn apply(); }
        fn main() {
            let stream = ptx_runtime::cudarc::driver::CudaContext::new(0).unwrap().default_stream();
            unsafe { apply(&stream, ptx_runtime::Launch::new(1, 1), (8, Fewer::Add)).unwrap() };
        }"#;
    let _turn = turn();
    let files = [
        ("build.rs", BUILD),
        ("kernels/apply.cu", SOURCE),
        ("src/main.rs", &format!("{RUST_TYPES}{CALL}")),
    ];
    let project = package("enum-hole", MANY_FEATURES, &files);
    cargo(&project, "build").succeeds(&[]);
    project.edit("src/main.rs", "Fewer::Add", "Stale::Add");
    cargo(&project, "build")
        .fails(&["`Stale` does not match the hole `op`: Rust's `Mul` is 1, but C++'s `Mul` is 2"]);
}
