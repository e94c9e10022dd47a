//! Rewrites CUDA's own words in the code that stays.

use super::{
    edits::Edits,
    lacking::Lack,
    outline::Part,
    shared::{self, SHARED_MARK},
};
use crate::cpp::{
    items::{DEVICE_MARK, GLOBAL_MARK},
    lexer::{Token, closing},
};
use std::collections::{HashMap, HashSet};

/// Rewrites them all, and adds the functions that stand for inline PTX to `lacks`.
pub(super) fn rewrite(
    tokens: &[Token<'_>],
    parts: &[Part<'_>],
    edits: &mut Edits,
    lacks: &mut HashMap<String, Lack>,
) {
    drop_repeated_shared(tokens, parts, edits);
    for (at, token) in tokens.iter().enumerate() {
        if edits.is_removed(at) {
            continue;
        }
        match token.text {
            GLOBAL_MARK | DEVICE_MARK => edits.remove(at..at + 1),
            SHARED_MARK => shared::rewrite_declaration(tokens, at, edits),
            "asm" | "__asm" | "__asm__" => replace_inline_ptx(tokens, at, edits, lacks),
            // Its count may be a macro, which the preprocessor has not expanded.
            text if text.starts_with("#pragma unroll") => edits.remove(at..at + 1),
            _ => {}
        }
    }
}

/// Headers may each declare the same `extern __shared__` array, which becomes a definition here.
fn drop_repeated_shared(tokens: &[Token<'_>], parts: &[Part<'_>], edits: &mut Edits) {
    let mut declared = HashSet::new();
    for part in parts {
        let is_shared = part.members.is_empty()
            && tokens[part.head()]
                .iter()
                .any(|token| token.text == SHARED_MARK);
        if is_shared
            && let [name] = part.declaration.names[..]
            && !declared.insert(part.qualify(name))
        {
            edits.remove(part.tokens.clone());
        }
    }
}

/// Replaces the `asm` statement at `at` with a call of a function that nothing defines.
///
/// The compiler drops that call where no kernel can reach it, as behind `if constexpr`.
fn replace_inline_ptx(
    tokens: &[Token<'_>],
    at: usize,
    edits: &mut Edits,
    lacks: &mut HashMap<String, Lack>,
) {
    let qualifiers = tokens[at + 1..]
        .iter()
        .take_while(|token| token.is_word())
        .count();
    let open = at + 1 + qualifiers;
    let Some(close) = closing(tokens, open) else {
        return;
    };
    edits.remove(at..close + 1);
    let is_string = |token: &&Token<'_>| token.text.ends_with('"');
    let mut instructions = tokens[open + 1..].iter().take_while(is_string).peekable();
    if instructions.peek().is_some() && instructions.all(|string| string.text == "\"\"") {
        // Without instructions it only keeps the compiler from reordering.
        edits.replace(at, "__threadfence_block()");
        return;
    }
    edits.replace(at, format!("::ptx_cpu::inline_ptx<{at}>()"));
    lacks.insert(
        format!("ptx_cpu::inline_ptx<{at}>"),
        Lack::at(&tokens[at], "inline PTX"),
    );
}
