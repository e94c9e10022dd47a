//! Parameter types as the source wrote them, from `*.cudafe1.stub.c`.

use crate::cpp::lexer::{Lexer, closing, split};
use std::collections::HashMap;

/// The words of each parameter's type, by the kernel's symbol.
///
/// Each kernel is registered as `__cudaRegisterEntry(handle, ((void ( *)(TYPES))name), symbol, bound)`.
pub(super) fn parameter_types(stub: &str) -> HashMap<&str, Vec<Vec<&str>>> {
    let start = stub
        .lines()
        .rfind(|line| line.starts_with("static void __nv_cudaEntityRegisterCallback"))
        .map_or(stub.len(), |line| {
            line.as_ptr() as usize - stub.as_ptr() as usize
        });
    let tokens: Vec<_> = Lexer::new(&stub[start..]).collect();
    let read = |at: usize| {
        let arguments = split(tokens.get(at + 2..closing(&tokens, at + 1)?)?, ",");
        let [_, cast, [symbol], ..] = arguments[..] else {
            return None;
        };
        let open = cast.iter().position(|token| token.text == ")")? + 1;
        let types = split(cast.get(open + 1..closing(cast, open)?)?, ",");
        Some((
            symbol.text,
            types
                .iter()
                .map(|ty| ty.iter().map(|token| token.text).collect())
                .collect(),
        ))
    };
    (0..tokens.len())
        .filter(|&at| tokens[at].text == "__cudaRegisterEntry")
        .filter_map(read)
        .collect()
}
