//! A launcher has the types that the host compiler gives to its symbol, or cannot be declared.

use crate::*;
use ptx_manifest::{Interface, Launcher, Problem, Scalar, Type};

const BUILD: &str = "dir=kernels archs=80-real launchers";

fn interface(source: &str, arguments: &str) -> Interface {
    let project = project(&[("kernels/a.cu", source)]);
    project.build(&format!("{BUILD} {arguments}")).succeeds(&[]);
    project.module().interface
}

/// Asserts that each `right_…` can be declared, and that each other launcher is refused for `reason`.
#[track_caller]
fn assert_verdicts(launchers: &[Launcher], count: usize, reason: &str) {
    assert_eq!(launchers.len(), count);
    for Launcher { item, .. } in launchers {
        match &item.problem {
            None => assert!(item.name.starts_with("right_"), "{item:?}"),
            Some(Problem::Unreadable(given) | Problem::Conflicting(given)) => assert!(
                !item.name.starts_with("right_") && given.contains(reason),
                "{item:?}"
            ),
        }
    }
}

const ODD_LAUNCHERS: &str = r#"
    extern "C" double right_twice(float);
    double right_twice(double wide) { return 2 * wide; }
    double right_twice(float narrow) { return right_twice(double(narrow)); }
    double right_twice(int whole) { return 2 * whole; }

    extern "C" const int right_const() { return 1; }
    extern "C" int right_default(int x) noexcept { return x; }
    int right_default(int x, int y = 0) { return y; }
    extern "C" int right_template(float* x, int n) { return n; }
    template <class T> int right_template(T* x, int n) { return 2; }
    extern "C" int right_größe(int länge) { return länge; }

    class Private { enum Kind { A, B } kind; int bits : 3; union { int i; float f; }; int& r; };
    namespace { struct Base { char c; }; struct Derived : Base { Private* p; float3 v; int rest[0]; }; }
    struct Holder { Derived derived; };
    extern "C" void right_hidden(Holder*, cudaPitchedPtr, cudaMemcpyKind, void (*)(int), wchar_t) {}

    typedef float __attribute__((aligned(16))) Aligned;
    struct Spaced { char c; Aligned f; };
    struct Floats { float* p; float f; };
    struct Forwards { int a; template <class T> Forwards(T&&) : a(1) {} };
    extern "C" void right_aligned(Spaced*, Floats, Forwards) {}

    extern "C" void elsewhere(float);
    void elsewhere(double) {}

    struct Moves { int a; Moves(const Moves&) = default; Moves(Moves&& o) : a(o.a) {} };
    struct Holds { Moves moves; };
    struct Steals { int a; Steals(const Steals&) = default; Steals(Steals& o) : a(o.a) {} };
    extern "C" int moves(Moves m) { return m.a; }
    extern "C" Holds holds(const Holds* h) { return *h; }
    extern "C" int steals(Steals s) { return s.a; }
    extern "C" int right_by_pointer(Moves* m) { return m->a; }"#;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_function_with_c_linkage_is_read_however_it_is_written() {
    for arguments in ["flag=-w", "host_compiler=clang++"] {
        let launchers = interface(ODD_LAUNCHERS, arguments).launchers;
        assert_verdicts(&launchers, 11, "move constructor");
        assert_eq!(launchers[0].signature(), "double right_twice(float narrow)");
        assert_eq!(launchers[0].params[0].ty, Some(Type::Scalar(Scalar::F32)));
        assert_eq!(launchers[4].signature(), "int right_größe(int länge)");
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_layout_that_a_host_flag_changes_is_refused() {
    let source = r#"
        enum Mode { A, B };
        struct Options { Mode mode; char c; int n; };
        struct Outer { const Options* options; };
        struct SameSize { Mode mode; int n; };
        enum class Width : int { Bytes = sizeof(Mode) };
        struct Plain { double d; int n; };
        extern "C" int options(const Options* o) { return o->n; }
        extern "C" int outer(Outer o) { return o.options->n; }
        extern "C" int same_size(SameSize s) { return s.n; }
        extern "C" Mode result() { return B; }
        extern "C" void enumerator(Width) {}
        extern "C" int right_plain(Plain p, char) { return p.n; }"#;
    for compiler in ["g++", "clang++"] {
        let arguments = format!("flag=-Xcompiler=-fshort-enums host_compiler={compiler}");
        assert_verdicts(&interface(source, &arguments).launchers, 6, "disagree");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_value_that_rust_would_pass_in_other_registers_is_refused() {
    let files = [
        (
            "a.cpp",
            "extern \"C\" __attribute__((ms_abi)) int f(int x) { return x; }",
        ),
        ("b.cu", "extern \"C\" void g(_Float16) {}"),
        (
            "c.cpp",
            "struct S { short s; _Float16 h[2]; }; extern \"C\" S h() { return {}; }",
        ),
    ];
    let project = project(&files);
    project
        .build("file=a.cpp file=b.cu file=c.cpp archs=80-real launchers")
        .succeeds(&[]);
    for built in project.modules() {
        assert_verdicts(&built.interface.launchers, 1, "");
    }

    for flag in ["-fpcc-struct-return", "-mabi=ms"] {
        let arguments = format!("file=a.cpp archs=80-real launchers flag=-Xcompiler={flag}");
        project
            .build(&arguments)
            .fails(&["changes the calling convention"]);
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_type_that_differs_on_the_device_is_refused() {
    let source = r#"
        enum Op {
        #ifdef __CUDA_ARCH__
            Add, Mul
        #else
            Mul, Add
        #endif
        };
        enum class Same : short { A, B };
        struct Both { Same same; };
        __global__ void k(Op, Same, Both*) {}
        extern "C" void differs(Op) {}
        extern "C" void right_same(Same, Both) {}"#;
    assert_verdicts(&interface(source, "").launchers, 2, "host and device");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_mutable_member_is_seen_even_if_the_compiler_answers_no_question() {
    // The variable has the name of a template of the probe, which therefore cannot compile.
    let source = r#"
        int __ptx_truth;
        struct Cell { mutable int hits; };
        struct Fixed { int count; };
        int next(int count) { return [=]() mutable { return ++count; }(); }
        extern "C" __global__ void k(const Cell* c, const Fixed* f) { c->hits += f->count; }"#;
    let project = project(&[("kernels/a.cu", source)]);
    project.build("dir=kernels archs=80-real").succeeds(&[]);
    let types = project.module().interface.types;
    assert!(types["Cell"].has_mutable && !types["Fixed"].has_mutable);
}
