//! Tests of the item reader.

use super::{Item, read};
use crate::cpp::lexer::Lexer;

fn items(source: &str) -> Vec<Item<'_>> {
    read(&Lexer::new(source).collect::<Vec<_>>())
}

/// Asserts that the text is exactly one item, and that it does not swallow the next one.
#[track_caller]
fn assert_one_item(text: &str, has_body: bool) {
    let source = format!("{text}\nint next;");
    let found = items(&source);
    assert_eq!(found.len(), 2, "{text}");
    assert_eq!(found[0].has_body, has_body, "{text}");
    assert_eq!(found[0].tokens, 0..Lexer::new(text).count(), "{text}");
}

#[test]
fn a_function_ends_with_its_body() {
    for text in [
        "void f() { if (x) { g(\"}\"); } }",
        "extern \"C\" int f(int x = S{1}.x) { return x; }",
        "template <class T = int, int N = (1 > 2)> A<T(int)> f(T) {}",
        "template <int N = 1 << 3> auto f() -> A<N> {}",
        "template <int N, enable_if_t<N >= 3, int> = 0> int S<N>::f() const {}",
        "template <int N, enable_if_t<N < 3, int> = 0> void f() {}",
        "bool operator<(A a, A b) { return true; }",
        "A& A::operator=(const A&) { return *this; }",
        "A::A() : x{1}, y(2), B<int>{} {}",
        "decltype(x) __attribute__((noinline)) f() {}",
        "void\n#pragma inside\nf() {}",
    ] {
        assert_one_item(text, true);
    }
}

#[test]
fn a_declaration_ends_with_its_semicolon() {
    for text in [
        "void f(int);",
        "struct alignas(8) S : B<int(int)> { void f() {} } s{1};",
        "struct __attribute__((packed)) S { int x; };",
        "enum class E : int { A = f(1) };",
        "int table[f(2)] = {1, 2};",
        "auto f = [](int x) { return x; };",
        "using namespace std;",
        "namespace short_name = a::b;",
    ] {
        assert_one_item(text, false);
    }
}

#[test]
fn items_know_their_scope() {
    let found = items(
        "int a; namespace x::y { namespace { int b; } extern \"C\" { int c; } } \
         inline namespace v __attribute__((abi_tag)) { int d; } extern \"C\" { int e; } int f;",
    );
    let names: Vec<_> = found.iter().map(|item| item.scope.qualify("_")).collect();
    assert_eq!(names, ["_", "x::y::_", "x::y::_", "v::_", "_", "_"]);
}

#[test]
fn every_spelling_of_global_makes_a_kernel() {
    for global in [
        "__attribute__((global))",
        "__declspec(__global__)",
        "__ptx_global__",
    ] {
        let source = format!(
            "template <class T> requires (sizeof(T) > 1) {global} \
             void __attribute__((launch_bounds(8))) k(T) {{}}"
        );
        let head = &items(&source)[0].head;
        assert!(head.is_global && head.is_template && !head.is_device);
        assert_eq!(head.function_name, Some("k"));
    }
}

#[test]
fn members_say_nothing_about_their_class() {
    let found = items(
        "struct S { template <class T> __ptx_device__ constexpr T f(); }; \
         __attribute__((device)) constexpr int x = f(1);",
    );
    let class = &found[0].head;
    assert!(!class.is_template && !class.is_device && !class.is_constexpr && !class.is_function);
    let variable = &found[1].head;
    assert!(variable.is_device && variable.is_constexpr && !variable.is_function);
}
