//! The names of `__global__` templates. The compiler tells nothing of those it did not instantiate.

use crate::cpp::{items, lexer::Token};

/// The qualified names of the kernel templates in preprocessed source, sorted and each once.
pub(crate) fn kernel_template_names(tokens: &[Token<'_>]) -> Vec<String> {
    let mut names = Vec::new();
    for item in items::read(tokens) {
        if item.head.is_template
            && item.head.is_global
            && let Some(name) = item.head.function_name
        {
            names.push(item.scope.qualify(name));
        }
    }
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_carry_their_namespaces() {
        let source = "namespace a::b { namespace { template <class T> __attribute__((global)) void \
            __attribute__((launch_bounds(8))) k(T*) { if (1) {} } } } \
            __attribute__((global)) void plain() {} \
            template __attribute__((global)) void a::b::k<int>(int*); \
            template <int N> static __attribute__((global)) void top();";
        let tokens: Vec<_> = crate::cpp::lexer::Lexer::new(source).collect();
        assert_eq!(super::kernel_template_names(&tokens), ["a::b::k", "top"]);
    }
}
