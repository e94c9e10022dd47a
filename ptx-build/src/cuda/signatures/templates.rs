//! The names of `__global__` templates. The compiler tells nothing of those it did not instantiate.

use crate::cpp::lexer::{Token, closing};

/// The qualified names of the kernel templates in preprocessed source.
pub(crate) fn find_templates(tokens: &[Token<'_>]) -> Vec<String> {
    let (mut names, mut scopes, mut start) = (Vec::new(), Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "{" => scopes.push(namespaces(&tokens[start..at])),
            "}" => _ = scopes.pop(),
            ";" => {}
            "global" | "__global__" if at > 0 && tokens[at - 1].text == "(" => {
                if tokens[start..at]
                    .iter()
                    .any(|token| token.text == "template")
                    && let Some(name) = function_name(&tokens[at + 1..])
                {
                    names.push([scopes.concat(), vec![name]].concat().join("::"));
                }
                continue;
            }
            _ => continue,
        }
        start = at + 1;
    }
    names.sort();
    names.dedup();
    names
}

/// The named namespaces that a block with this head opens.
fn namespaces<'a>(head: &[Token<'a>]) -> Vec<&'a str> {
    let after = head
        .iter()
        .skip_while(|token| token.text != "namespace")
        .skip(1);
    after
        .take_while(|token| token.text != "__attribute__")
        .filter(|token| token.is_word())
        .map(|token| token.text)
        .collect()
}

/// The word before the parameter list, unless it is an explicit instantiation.
fn function_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let mut at = 0;
    loop {
        let token = tokens
            .get(at)
            .filter(|token| !matches!(token.text, ";" | "{"))?;
        if matches!(token.text, "__attribute__" | "__declspec" | "decltype") {
            at = closing(tokens, at + 1)?;
        } else if token.text == "(" {
            return tokens[..at]
                .last()
                .filter(|name| name.is_word())
                .map(|name| name.text);
        }
        at += 1;
    }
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
        assert_eq!(super::find_templates(&tokens), ["a::b::k", "top"]);
    }
}
