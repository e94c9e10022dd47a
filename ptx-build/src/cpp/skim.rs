//! Reads or keeps only the parts of a preprocessed text that matter to one question.
//!
//! CUTLASS alone has a million tokens, which an unoptimised build script takes seconds to read.

use super::{
    find::find_all,
    lexer::{Lexer, Token},
    output::{LineKind, output_lines},
};
use std::collections::HashSet;

/// What `__global__` expands to, with GCC or Clang and with MSVC.
pub(crate) const KERNEL_ATTRIBUTES: [&str; 2] = ["((global))", "(__global__)"];

/// The offsets of all the words, in order.
fn offsets_of(text: &str, words: &[&str]) -> Vec<usize> {
    let each = words.iter().map(|word| find_all(text.as_bytes(), word));
    let mut offsets = Vec::from_iter(each.flatten());
    offsets.sort_unstable();
    offsets
}

/// The tokens of the text, with nothing between the braces of a block that has none of `words`.
///
/// A block's head counts as part of it, and of the namespaces inside. A namespace that was read
/// once is read wherever it is opened again, since a definition there may belong to a declaration
/// that has such a word.
pub(crate) fn tokens_around<'a>(text: &'a str, words: &[&str]) -> Vec<Token<'a>> {
    let offsets = offsets_of(text, words);
    let mut tokens: Vec<Token<'a>> = Vec::new();
    if offsets.is_empty() {
        return tokens;
    }
    let mut read_namespaces = HashSet::new();
    // The end of the blocks so far that have a word in their head, as `extern "C" {` may.
    let mut governed_until = 0;
    let mut head_start = 0;
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next() {
        tokens.push(token);
        if let [b'{'] = token.text.as_bytes() {
            let head = &tokens[head_start..tokens.len() - 1];
            let keyword = head.iter().position(|token| token.text == "namespace");
            // A namespace's names, and the brace, which stands for the name of an unnamed one.
            let names = keyword.map_or(&[][..], |at| &tokens[head_start + at + 1..]);
            let mut after = lexer.clone();
            let close = after.skip_block();
            let start = tokens[head_start].at;
            let next_word = offsets.get(offsets.partition_point(|&at| at < start));
            if next_word.is_some_and(|&at| at < token.at) {
                governed_until = governed_until.max(close.at);
            }
            let is_wanted_namespace = names.first().is_some_and(|outer| {
                start < governed_until || read_namespaces.contains(outer.text)
            });
            if is_wanted_namespace || next_word.is_some_and(|&at| at < close.at) {
                read_namespaces.extend(names.iter().map(|name| name.text));
            } else {
                // A reader takes an empty token for the end, and would never get past it.
                tokens.extend((!close.text.is_empty()).then_some(close));
                lexer = after;
            }
        }
        if let [b'{' | b'}' | b';'] = token.text.as_bytes() {
            head_start = tokens.len();
        }
    }
    tokens
}

/// The text with each kernel's body empty, and every other line in its place.
///
/// The compiler then instantiates nothing that only kernels use, which is most of its work.
pub(crate) fn without_kernel_bodies(text: &[u8]) -> Vec<u8> {
    let mut hollow = Vec::with_capacity(text.len());
    let mut copied = 0;
    let valid = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    for start in offsets_of(valid, &KERNEL_ATTRIBUTES) {
        let line_so_far = valid[..start].rsplit('\n').next().unwrap_or_default();
        let is_in_string = line_so_far.matches('"').count() % 2 == 1;
        if is_in_string || start < copied {
            continue;
        }
        let mut lexer = Lexer::new(&valid[start..]);
        let mut depth = 0;
        let head_end = lexer.find(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth == 0 && matches!(token.text, "{" | ";")
        });
        let Some(open) = head_end.filter(|token| token.text == "{") else {
            continue;
        };
        let body = start + open.at + 1..start + lexer.skip_block().at;
        // After other braces, such as those of `k<Tile{8, 4}>`, the declaration goes on.
        let goes_on = |next: Token<'_>| !next.is_word() && !next.text.starts_with(['}', ';', '#']);
        if lexer.next().is_some_and(goes_on) {
            continue;
        }
        hollow.extend_from_slice(&text[copied..body.start]);
        for line in output_lines(&text[body.clone()]) {
            match line.kind {
                // The effect of these lasts beyond the body.
                LineKind::Marker(_) => hollow.extend_from_slice(line.bytes),
                _ if line.bytes.starts_with(b"#pragma pack") => {
                    hollow.extend_from_slice(line.bytes)
                }
                LineKind::Text { inner_line_ends } => {
                    let line_ends = inner_line_ends + usize::from(line.bytes.ends_with(b"\n"));
                    hollow.resize(hollow.len() + line_ends, b'\n');
                }
                LineKind::Include(_) => hollow.push(b'\n'),
            }
        }
        copied = body.end;
    }
    hollow.extend_from_slice(&text[copied..]);
    hollow
}

/// The start of a normalised text, up to the first declaration that ends after this line.
pub(crate) fn through_line(text: &[u8], line: u32) -> Option<&[u8]> {
    let mut lexer = Lexer::new(text.utf8_chunks().next()?.valid());
    loop {
        let token = lexer.next()?;
        match token.text.as_bytes() {
            [b'{'] => _ = lexer.skip_block(),
            [b';'] if token.line > line => return Some(&text[..=token.at]),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_blocks_with_a_word_are_read() {
        let text = "namespace a { int x; } namespace b { void f() { word; { y; } } void g() { z; } } \
            word h() { in; } namespace b { int again; } namespace a { int never; }";
        let tokens = tokens_around(text, &["word"]);
        assert_eq!(
            Vec::from_iter(tokens.iter().map(|token| token.text)).concat(),
            "namespacea{}namespaceb{voidf(){word;{}}voidg(){}}wordh(){in;}\
             namespaceb{intagain;}namespacea{}"
        );
    }

    #[test]
    fn a_block_that_is_never_closed_has_no_last_token() {
        let tokens = tokens_around("word; namespace a { int x;", &["word"]);
        assert_eq!(tokens.last().map(|token| token.text), Some("{"));
    }

    #[test]
    fn kernels_lose_their_bodies_and_nothing_moves() {
        let hollow = |text: &str| {
            let text = text.replace("KERNEL", "__attribute__((global))");
            let hollow = String::from_utf8(without_kernel_bodies(text.as_bytes())).unwrap();
            hollow.replace("__attribute__((global))", "KERNEL")
        };
        let kept = "auto s = \"KERNEL\"; struct S { int i; }; KERNEL void d(); int f() { return 1; } \
            template KERNEL void t<S{8}>(); KERNEL void k(S s = S{1}) {";
        let body =
            "a('}', 1'0, '{', R\"(\n\"})\");\n# 7 \"h\" 3\n#pragma unroll\n#pragma pack(2)\n{}";
        assert_eq!(
            hollow(&format!("{kept}{body}}} int z;")),
            format!("{kept}\n\n# 7 \"h\" 3\n\n#pragma pack(2)\n}} int z;")
        );
    }
}
