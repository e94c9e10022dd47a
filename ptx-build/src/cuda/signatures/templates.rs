//! What the source's text tells of its `__global__` templates.
//!
//! The compiler tells nothing of those that it did not instantiate, nothing of the names of their
//! parameters, and nothing of how the source spells an instance.

use crate::cpp::{
    items::{self, Item},
    lexer::{Token, closing},
};
use ptx_manifest::{
    cpp_name::{base_name, split_list, unqualified},
    join,
};
use std::collections::BTreeSet;

/// The kernel templates of one source.
#[derive(Default)]
pub(crate) struct KernelTemplates {
    /// The qualified names with those of the parameters, as in `a::k<T, N>`, sorted.
    pub(crate) heads: Vec<String>,
    /// Each way in which code outside all templates names an instance, with the template's full
    /// name, and after the namespace in which it does so: `a::b a::k<elem, 4>`.
    pub(crate) mentions: Vec<String>,
}

impl KernelTemplates {
    /// `tokens` are those of `text`, which is preprocessed.
    pub(crate) fn read(text: &str, tokens: &[Token<'_>]) -> Self {
        let items = items::read(tokens);
        let mut heads = BTreeSet::new();
        for item in &items {
            if item.head.is_template
                && item.head.is_global
                && let Some(name) = item.head.function_name
            {
                let names = parameter_names(text, &tokens[item.tokens.clone()]);
                heads.insert(format!("{}<{}>", item.scope.qualify(name), join(names)));
            }
        }

        let names = BTreeSet::from_iter(heads.iter().map(|head| base_name(head)));
        let mut mentions = BTreeSet::new();
        if !names.is_empty() {
            for item in &items {
                mentions.extend(mentions_in(item, text, tokens, &names));
            }
        }
        Self {
            mentions: mentions.into_iter().collect(),
            heads: heads.into_iter().collect(),
        }
    }
}

/// The last word of each parameter before its default. For an unnamed one, that is its type.
fn parameter_names<'t>(text: &'t str, item: &[Token<'_>]) -> Vec<&'t str> {
    let keyword = item.iter().position(|token| token.text == "template");
    let list = keyword.and_then(|keyword| inside_angles(text, &item[keyword + 1..]));
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut names = Vec::new();
    for parameter in list.map(split_list).unwrap_or_default() {
        let declaration = parameter.split('=').next().unwrap_or_default();
        let mut words = declaration.trim_end().rsplit(is_separator);
        names.extend(words.next());
    }
    names
}

fn mentions_in(
    item: &Item<'_>,
    text: &str,
    all: &[Token<'_>],
    names: &BTreeSet<&str>,
) -> Vec<String> {
    let tokens = &all[item.tokens.clone()];
    // Inside a template, the arguments may be its own parameters. `template <>` has none.
    let has_parameters =
        |run: &[Token<'_>]| run[0].text == "template" && run[1].text == "<" && run[2].text != ">";
    if tokens.windows(3).any(has_parameters) {
        return Vec::new();
    }

    let mut mentions = Vec::new();
    for (at, pair) in tokens.windows(2).enumerate() {
        if pair[1].text != "<" {
            continue;
        }
        for name in names
            .iter()
            .filter(|name| unqualified(name) == pair[0].text)
        {
            if let Some(arguments) = inside_angles(text, &tokens[at + 1..]) {
                let scope = item.scope.qualify("");
                let words: Vec<_> = arguments.split_whitespace().collect();
                mentions.push(format!("{scope} {name}<{}>", words.join(" ")));
            }
        }
    }
    mentions
}

/// The text inside the angle brackets that open at the start of `tokens`.
fn inside_angles<'t>(text: &'t str, tokens: &[Token<'_>]) -> Option<&'t str> {
    // `<<<` starts a launch.
    let [open, first, ..] = tokens else {
        return None;
    };
    if open.text != "<" || first.text == "<" {
        return None;
    }
    let mut depth = 0;
    let mut at = 0;
    loop {
        let token = tokens.get(at)?;
        match token.text {
            "(" | "[" | "{" => at = closing(tokens, at)?,
            ";" | ")" | "]" | "}" => return None,
            "<" => depth += 1,
            ">" if depth == 1 => return text.get(first.at..token.at),
            ">" => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::KernelTemplates;

    #[test]
    fn templates_and_their_mentions_carry_their_namespaces() {
        let source = "namespace a::b { namespace { template <class T> __attribute__((global)) void \
            __attribute__((launch_bounds(8))) k(T*) { if (1) {} } } } \
            __attribute__((global)) void plain() {} \
            template __attribute__((global)) void a::b::k<elem>(int*); \
            template <int N = (1 > 2), class... Rest> static __attribute__((global)) void top(); \
            template <int M> void generic() { top<M><<<1, 1>>>(); } \
            namespace c { void host() { top<P<1,\n 2>><<<1, 1>>>(); a::b::k<<<1, 1>>>(p); } }";
        let tokens: Vec<_> = crate::cpp::lexer::Lexer::new(source).collect();
        let templates = KernelTemplates::read(source, &tokens);
        assert_eq!(templates.heads, ["a::b::k<T>", "top<N, Rest>"]);
        assert_eq!(templates.mentions, [" a::b::k<elem>", "c:: top<P<1, 2>>"]);
    }
}
