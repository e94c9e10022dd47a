//! What the rewriting keeps and what it leaves out.

use super::{Rewritten, Roots, rewrite};

/// Rewrites a source whose kernel `k` is wanted. `GLOBAL`, `DEVICE` and `SHARED` are the marks.
fn rewritten(source: &str) -> Rewritten {
    let source = format!("# 1 \"k.cu\"\n{source}")
        .replace("GLOBAL", "__ptx_global__")
        .replace("DEVICE", "__ptx_device__")
        .replace("SHARED", "__ptx_shared__");
    let roots = Roots {
        kernels: ["k"].into(),
        mentions: Vec::new(),
    };
    rewrite(&source, &roots)
}

/// Compares without white space.
#[track_caller]
fn assert_becomes(source: &str, expected: &str) {
    let text = rewritten(source).text.replace("# 1 \"k.cu\"", "");
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(squeezed(&text), squeezed(expected), "{text}");
}

#[test]
fn a_mentioned_host_function_keeps_its_place_among_the_overloads() {
    assert_becomes(
        "Yes probe(int) { return make(); } No probe(...); GLOBAL void k() { sizeof(probe(1)); }",
        "Yes probe(int); No probe(...); void k() { sizeof(probe(1)); }",
    );
}

#[test]
fn definitions_without_keywords_follow_their_declarations() {
    for source in [
        "DEVICE int f(); int f() { return 2; }",
        "template <int N, If<N >= 4> = 0> GLOBAL void k(); template <> void k<4>() { return 2; }",
    ] {
        let text = rewritten(&format!("{source} GLOBAL void k(int) {{ f(); }}")).text;
        assert!(text.contains("{ return 2; }"), "{text}");
    }
}

#[test]
fn what_the_library_may_use_unseen_stays() {
    let source =
        "template <> struct std::is_pod<Mine> {}; struct Mine {}; Mine operator+(Mine, Mine);";
    assert_becomes(source, source);
}

#[test]
fn an_unsupported_construct_propagates_through_names_with_its_location() {
    let result = rewritten(
        "using namespace nvcuda;\nusing Tile = wmma::fragment<float>;\n\
         DEVICE void load(Tile&) {} DEVICE void load(float*) { fine(); }\n\
         GLOBAL void k() { Tile tile; }\nDEVICE void (*use)(float*) = load;",
    );
    assert_eq!(
        result.unsupported["k"].message,
        "k.cu(2): `wmma` is for tensor cores, which a CPU cannot run"
    );
    assert!(result.text.contains("fine()") && !result.text.contains("Tile"));
}

#[test]
fn an_unsupported_specialisation_never_falls_back_to_its_template() {
    let result = rewritten(
        "template <class T> struct Sum {}; template <class T> GLOBAL void k() { Sum<T>(); }
         template <> struct Sum<float> { cub::Storage storage; };",
    );
    assert!(result.unsupported["k"].message.contains("CUB"));
}

#[test]
fn dynamic_shared_memory_is_defined_once_and_without_its_alignment() {
    assert_becomes(
        "extern SHARED alignas(16) int a[]; extern SHARED int a[];",
        "typedef int __ptx_shared_1_a[]; static thread_local auto& a =
         ::ptx_cpu::named(::ptx_cpu::dynamic_shared<__ptx_shared_1_a>(), \"a\");",
    );
}
