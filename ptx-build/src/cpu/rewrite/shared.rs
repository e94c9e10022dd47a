//! Turns `__shared__` variables into references to the memory of the worker that runs the block.
//!
//! The declaration is reused as it stands, so that its types need not be understood.
//! `__shared__ T a[4];` becomes the member of a struct:
//!
//! ```text
//! struct __ptx_shared_7 { T a[4]; };
//! static thread_local auto& a = ptx_cpu::shared<__ptx_shared_7>().a;
//! ```
//!
//! `extern __shared__ T a[];`, whose size the launch gives, becomes a typedef:
//!
//! ```text
//! typedef T __ptx_shared_7_a[];
//! static thread_local auto& a = *static_cast<__ptx_shared_7_a*>(ptx_cpu::block->dynamic_shared);
//! ```

use super::edits::Edits;
use crate::cpp::{
    items::DEVICE_MARK,
    lexer::{Token, closing},
};

/// What `__shared__` expands to in the headers for the CPU.
pub(super) const SHARED_MARK: &str = "__ptx_shared__";

/// One declaration of shared variables, by the positions of its tokens.
struct Declaration {
    start: usize,
    /// The semicolon, or the number of tokens if the text ends without one.
    end: usize,
    names: Vec<usize>,
}

/// Rewrites the declaration that has a [`SHARED_MARK`] at `mark`.
pub(super) fn rewrite_declaration(tokens: &[Token<'_>], mark: usize, edits: &mut Edits) {
    let Declaration { start, end, names } = find_declaration(tokens, mark);
    let mut is_dynamic = false;
    for (at, token) in (start..end).zip(&tokens[start..end]) {
        is_dynamic |= token.text == "extern";
        // Neither a member nor a typedef may have a storage class.
        if matches!(token.text, "extern" | "static" | SHARED_MARK | DEVICE_MARK) {
            edits.remove(at..at + 1);
        }
    }

    // The mark's position makes the name unique in its file.
    let holder = format!("__ptx_shared_{mark}");
    let mut references = String::new();
    for at in names {
        let name = tokens[at].text;
        let memory = if is_dynamic {
            edits.replace(at, format!("{holder}_{name}"));
            format!("*static_cast<{holder}_{name}*>(ptx_cpu::block->dynamic_shared)")
        } else {
            format!("ptx_cpu::shared<{holder}>().{name}")
        };
        references += &format!(" static thread_local auto& {name} = {memory};");
    }

    if is_dynamic {
        edits.insert_before(start, "typedef ");
        edits.insert_before(end, format!("; {references}"));
    } else {
        edits.insert_before(start, format!("struct {holder} {{ "));
        edits.insert_before(end, format!("; }};{references}"));
    }
    if end < tokens.len() {
        edits.remove(end..end + 1);
    }
}

fn find_declaration(tokens: &[Token<'_>], mark: usize) -> Declaration {
    let is_boundary =
        |token: &Token<'_>| matches!(token.text, ";" | "{" | "}") || token.is_directive();
    let boundary = tokens[..mark].iter().rposition(is_boundary);

    // A variable's name is the last word outside brackets before a comma or the semicolon.
    let mut names = Vec::new();
    let mut last_word = None;
    let mut open_angles = 0i32;
    let mut at = mark + 1;
    while let Some(token) = tokens.get(at) {
        match token.text {
            ";" => break,
            "(" | "[" | "{" => at = closing(tokens, at).unwrap_or(at),
            "<" => open_angles += 1,
            ">" => open_angles -= 1,
            "," if open_angles == 0 => names.extend(last_word),
            "__attribute__" | "alignas" => {}
            _ if token.is_word() => last_word = Some(at),
            _ => {}
        }
        at += 1;
    }
    names.extend(last_word);
    Declaration {
        start: boundary.map_or(0, |boundary| boundary + 1),
        end: at,
        names,
    }
}
