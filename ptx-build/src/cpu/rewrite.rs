//! Turns preprocessed CUDA C++ into plain C++, where macros cannot.
//!
//! Host functions go, `__shared__` variables become per-worker memory, and the user's code moves
//! into an unnamed namespace so that two modules may use the same names.

use crate::cpp::lexer::{Lexer, Token, closing};
use std::{collections::HashSet, fmt::Write, ops::Range};

/// The line that stands for a stretch of system headers.
pub(super) const SYSTEM_TEXT: &str = "#ptx_system";

const GLOBAL: &str = "__ptx_global__";
const DEVICE: &str = "__ptx_device__";
const SHARED: &str = "__ptx_shared__";

pub(crate) struct Rewritten {
    pub(super) text: String,
    /// The words in the heads of kernels and device variables, their names among them.
    pub(super) defined: HashSet<String>,
}

struct Rewriter<'a> {
    tokens: Vec<Token<'a>>,
    dropped: Vec<bool>,
    /// Text to put before a token.
    inserted: Vec<(usize, String)>,
    defined: HashSet<String>,
}

/// Fails with the place and the name of the first construct that a CPU lacks.
pub(crate) fn rewrite(source: &str) -> Result<Rewritten, String> {
    let tokens: Vec<_> = Lexer::new(source).collect();
    let mut rewriter = Rewriter {
        dropped: vec![false; tokens.len()],
        tokens,
        inserted: Vec::new(),
        defined: HashSet::new(),
    };
    rewriter.declarations();
    for at in 0..rewriter.tokens.len() {
        let token = rewriter.tokens[at];
        match token.text {
            _ if rewriter.dropped[at] => {}
            GLOBAL | DEVICE => rewriter.dropped[at] = true,
            SHARED => rewriter.shared_variable(at),
            "\"C\"" if at > 0 && rewriter.tokens[at - 1].text == "extern" => {
                rewriter.replace(at..at + 1, "\"C++\"")
            }
            word => {
                if let Some(construct) = unsupported(word) {
                    let file = String::from_utf8_lossy(&crate::cpp::lexer::unescape(
                        token.file.as_bytes(),
                    ))
                    .into_owned();
                    return Err(format!(
                        "{file}({}): `{word}` is {construct}, which a CPU cannot run",
                        token.line
                    ));
                }
            }
        }
    }
    Ok(Rewritten {
        text: rewriter.apply(source),
        defined: rewriter.defined,
    })
}

fn unsupported(word: &str) -> Option<&'static str> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    Some(match word {
        "asm" | "__asm" | "__asm__" => "inline PTX",
        "nvcuda" | "wmma" => "for tensor cores",
        "CUtensorMap" => "for tensor copies",
        "cooperative_groups" => "for cooperative groups and clusters",
        _ if starts(&["__cluster"]) => "for thread-block clusters",
        _ if starts(&[
            "tex1D",
            "tex2D",
            "tex3D",
            "texCube",
            "surf1D",
            "surf2D",
            "surf3D",
            "cudaTexture",
            "cudaSurface",
        ]) =>
        {
            "for textures"
        }
        _ => return None,
    })
}

impl Rewriter<'_> {
    fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.inserted.push((range.start, text.into()));
        self.dropped[range].fill(true);
    }

    /// Walks the declarations at namespace scope.
    fn declarations(&mut self) {
        let (mut start, mut at, mut depth) = (0, 0, 0usize);
        while let Some(token) = self.tokens.get(at) {
            let head = &self.tokens[start..at];
            let has = |word| head.iter().any(|token| token.text == word);
            let ends = match token.text {
                SYSTEM_TEXT if depth == 0 && head.is_empty() => {
                    self.inserted
                        .extend([(at, "}\n".into()), (at + 1, "namespace { ".into())]);
                    true
                }
                directive if directive.starts_with('#') => head.is_empty(),
                "{" if has("namespace") || matches!(head, [first, _] if first.text == "extern") => {
                    depth += 1;
                    true
                }
                "}" => {
                    depth = depth.saturating_sub(1);
                    true
                }
                ";" => {
                    self.note(start..at);
                    true
                }
                "(" | "[" | "{" => {
                    let (end, is_function) = (
                        closing(&self.tokens, at).unwrap_or(at),
                        token.text == "{" && is_function(head),
                    );
                    if is_function && ![GLOBAL, DEVICE, "constexpr"].into_iter().any(has) {
                        self.dropped[start..=end].fill(true);
                    } else if is_function {
                        self.note(start..at);
                    }
                    at = end;
                    is_function
                }
                _ => false,
            };
            at += 1;
            start = if ends { at } else { start };
        }
    }

    fn note(&mut self, head: Range<usize>) {
        let head = &self.tokens[head];
        let is_kernel = head.iter().any(|token| token.text == GLOBAL);
        if is_kernel || head.iter().any(|token| token.text == DEVICE) && !is_function(head) {
            let is_name = |pair: &&[Token<'_>]| !is_kernel || matches!(pair[1].text, "(" | "<");
            let last = head.last().filter(|_| !is_kernel);
            self.defined.extend(
                head.windows(2)
                    .filter(is_name)
                    .map(|pair| &pair[0])
                    .chain(last)
                    .map(|token| token.text.to_owned()),
            );
        }
    }

    /// `__shared__ T a[4], b;` becomes a struct of the same, and a reference for each name.
    fn shared_variable(&mut self, mark: usize) {
        let is_boundary = |token: &Token<'_>| {
            matches!(token.text, ";" | "{" | "}") || token.text.starts_with('#')
        };
        let start = self.tokens[..mark]
            .iter()
            .rposition(is_boundary)
            .map_or(0, |at| at + 1);
        let (mut names, mut last_word, mut angles, mut at) = (Vec::new(), None, 0i32, mark + 1);
        while let Some(token) = self.tokens.get(at).filter(|token| token.text != ";") {
            match token.text {
                "(" | "[" | "{" => at = closing(&self.tokens, at).unwrap_or(at),
                "<" => angles += 1,
                ">" => angles -= 1,
                "," if angles == 0 => names.extend(last_word),
                word if token.is_word() && !matches!(word, "__attribute__" | "alignas") => {
                    last_word = Some(at)
                }
                _ => {}
            }
            at += 1;
        }
        names.extend(last_word);
        let is_dynamic = self.tokens[start..at]
            .iter()
            .any(|token| token.text == "extern");
        for position in start..at {
            self.dropped[position] |= matches!(
                self.tokens[position].text,
                "extern" | "static" | SHARED | DEVICE
            );
        }
        let (holder, mut after) = (
            format!("__ptx_shared_{mark}"),
            String::from(if is_dynamic { "" } else { "};" }),
        );
        for position in names {
            let name = self.tokens[position].text;
            let memory = if is_dynamic {
                self.replace(position..position + 1, format!("{holder}_{name}"));
                format!("*static_cast<{holder}_{name}*>(ptx_cpu::block->dynamic_shared)")
            } else {
                format!("ptx_cpu::shared<{holder}>().{name}")
            };
            let _ = write!(after, " static thread_local auto& {name} = {memory};");
        }
        let before = if is_dynamic {
            "typedef ".into()
        } else {
            format!("struct {holder} {{ ")
        };
        self.inserted
            .extend([(start, before), (at, format!("; {after}"))]);
        self.dropped
            .get_mut(at)
            .into_iter()
            .for_each(|semicolon| *semicolon = true);
    }

    /// Lines and line markers stay as they are, so the compiler reports real places.
    fn apply(&mut self, source: &str) -> String {
        self.inserted.sort_by_key(|(at, _)| *at);
        let (mut text, mut copied) = (String::from("namespace {\n"), 0);
        let mut inserted = self.inserted.iter().peekable();
        for (at, token) in self.tokens.iter().enumerate() {
            text += &source[copied..token.at];
            while let Some((_, addition)) = inserted.next_if(|(position, _)| *position == at) {
                text += addition;
            }
            // A directive must start its line.
            text += if token.text.starts_with('#') && !text.ends_with('\n') {
                "\n"
            } else {
                ""
            };
            text += if self.dropped[at] && token.text != SYSTEM_TEXT {
                " "
            } else {
                token.text
            };
            copied = token.at + token.text.len();
        }
        text += &source[copied..];
        inserted.for_each(|(_, addition)| text += addition);
        text + "\n}\n"
    }
}

/// Whether a declaration's head has a parameter list, and not an initialiser or a class's name.
fn is_function(head: &[Token<'_>]) -> bool {
    let (mut at, mut angles) = (0, 0i32);
    while let Some(token) = head.get(at) {
        match token.text {
            "operator" => return true,
            "__attribute__" | "alignas" | "decltype" => at = closing(head, at + 1).unwrap_or(at),
            "(" if angles <= 0 => return true,
            "=" if angles <= 0 => return false,
            "(" | "[" => at = closing(head, at).unwrap_or(at),
            "<" => angles += 1,
            ">" => angles -= 1,
            _ => {}
        }
        at += 1;
    }
    false
}
