//! Turns preprocessed CUDA C++ into plain C++, where macros cannot.
//!
//! Host functions go, `__shared__` variables become per-worker memory, and the user's code moves
//! into an unnamed namespace so that two modules may use the same names. The headers in `include`
//! have turned CUDA's keywords into marks such as `__ptx_global__`, which are removed here.

mod edits;
mod shared;

use crate::cpp::{
    items::{self, DEVICE_MARK, GLOBAL_MARK, Item, ItemKind},
    lexer::{Lexer, Token},
};
use edits::Edits;
use shared::SHARED_MARK;
use std::collections::HashSet;

/// The line that stands for a stretch of system headers.
pub(super) const SYSTEM_TEXT: &str = "#ptx_system";

/// The user's code as plain C++.
pub(crate) struct Rewritten {
    /// It still has every [`SYSTEM_TEXT`] line.
    pub(super) text: String,
    /// The words in the heads of kernels and device variables, their names among them.
    ///
    /// What the GPU has and this set lacks was left out for the CPU by the preprocessor.
    pub(super) defined: HashSet<String>,
}

/// Fails with the place and the name of the first construct that a CPU lacks.
pub(crate) fn rewrite(source: &str) -> Result<Rewritten, String> {
    let tokens: Vec<_> = Lexer::new(source).collect();
    let mut edits = Edits::new(tokens.len());
    let mut defined = HashSet::new();
    for item in items::read(&tokens) {
        if item.kind == ItemKind::Directive {
            keep_system_text_outside(&item, &tokens, &mut edits);
        } else if is_host_function(&item) {
            edits.remove(item.tokens);
        } else {
            note_names(&item, &tokens, &mut defined);
        }
    }
    rewrite_keywords(&tokens, &mut edits)?;

    let text = edits.apply(source, &tokens, SYSTEM_TEXT);
    Ok(Rewritten {
        text: format!("namespace {{\n{text}\n}}\n"),
        defined,
    })
}

/// System headers must stay in the global namespace, so the unnamed one closes around them.
fn keep_system_text_outside(directive: &Item<'_>, tokens: &[Token<'_>], edits: &mut Edits) {
    let at = directive.tokens.start;
    if tokens[at].text == SYSTEM_TEXT && directive.scope.is_outermost() {
        edits.insert_before(at, "}\n");
        edits.insert_before(at + 1, "namespace { ");
    }
}

/// A `constexpr` function does not count, as device code may use its value.
fn is_host_function(item: &Item<'_>) -> bool {
    let head = &item.head;
    let is_for_device = head.is_global || head.is_device || head.is_constexpr;
    item.kind == ItemKind::FunctionDefinition && !is_for_device
}

/// Adds every word that may be the name of a kernel or a device variable.
fn note_names(item: &Item<'_>, tokens: &[Token<'_>], defined: &mut HashSet<String>) {
    let head = &tokens[item.head.tokens.clone()];
    if item.head.is_global {
        for pair in head.windows(2) {
            if matches!(pair[1].text, "(" | "<") {
                defined.insert(pair[0].text.to_owned());
            }
        }
    } else if item.head.is_device && !item.head.is_function {
        defined.extend(head.iter().map(|token| token.text.to_owned()));
    }
}

/// Rewrites or refuses each word of CUDA in the code that is left, inside functions too.
fn rewrite_keywords(tokens: &[Token<'_>], edits: &mut Edits) -> Result<(), String> {
    for (at, token) in tokens.iter().enumerate() {
        if edits.is_removed(at) {
            continue;
        }
        match token.text {
            GLOBAL_MARK | DEVICE_MARK => edits.remove(at..at + 1),
            SHARED_MARK => shared::rewrite_declaration(tokens, at, edits),
            // A name with C linkage would be exported even from the unnamed namespace.
            "\"C\"" if at > 0 && tokens[at - 1].text == "extern" => edits.replace(at, "\"C++\""),
            word => {
                if let Some(construct) = unsupported(word) {
                    let file = token.file_name();
                    let line = token.line;
                    return Err(format!(
                        "{file}({line}): `{word}` is {construct}, which a CPU cannot run"
                    ));
                }
            }
        }
    }
    Ok(())
}

/// How the names of the functions and types for textures and surfaces start.
const TEXTURE_PREFIXES: &[&str] = &[
    "tex1D",
    "tex2D",
    "tex3D",
    "texCube",
    "surf1D",
    "surf2D",
    "surf3D",
    "cudaTexture",
    "cudaSurface",
];

/// If only a GPU has this word, how the sentence "it is …" ends.
fn unsupported(word: &str) -> Option<&'static str> {
    let is_texture_prefix = |prefix: &&str| word.starts_with(prefix);
    match word {
        "asm" | "__asm" | "__asm__" => Some("inline PTX"),
        "nvcuda" | "wmma" => Some("for tensor cores"),
        "CUtensorMap" => Some("for tensor copies"),
        "cooperative_groups" => Some("for cooperative groups and clusters"),
        _ if word.starts_with("__cluster") => Some("for thread-block clusters"),
        _ if TEXTURE_PREFIXES.iter().any(is_texture_prefix) => Some("for textures"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    /// The rewritten text with one space for each run of white space.
    fn rewritten(source: &str) -> String {
        let text = rewrite(source).unwrap().text;
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn host_functions_go_and_system_headers_stay_global() {
        let source = "#ptx_system\nint host() { asm(); }\nextern \"C\" __ptx_global__ void k() {}";
        assert_eq!(
            rewritten(source),
            "namespace { } #ptx_system namespace { extern \"C++\" void k() {} }"
        );
        let defined = rewrite(source).unwrap().defined;
        assert!(defined.contains("k") && !defined.contains("host"));
    }

    #[test]
    fn shared_variables_become_references() {
        assert_eq!(
            rewritten("__ptx_shared__ int a[4], b;"),
            "namespace { struct __ptx_shared_0 { int a[4], b; }; \
             static thread_local auto& a = ptx_cpu::shared<__ptx_shared_0>().a; \
             static thread_local auto& b = ptx_cpu::shared<__ptx_shared_0>().b; }"
        );
        assert_eq!(
            rewritten("extern __ptx_shared__ int a[];"),
            "namespace { typedef int __ptx_shared_1_a []; static thread_local auto& a = \
             *static_cast<__ptx_shared_1_a*>(ptx_cpu::block->dynamic_shared); }"
        );
    }

    #[test]
    fn a_refusal_names_the_place() {
        let refusal = rewrite("# 3 \"k.cu\"\n__ptx_device__ void f() {\nasm(\"\"); }").err();
        let expected = "k.cu(4): `asm` is inline PTX, which a CPU cannot run";
        assert_eq!(refusal.as_deref(), Some(expected));
    }
}
