//! Cuts `*.cudafe1.gpu` down to its kernels' heads, its variables and the types that they lead to.
//!
//! For one file of flash attention that is 50 MB and 20,000 structs, of which the kernels take two.
//! The types come first in it, and what follows is only searched, a piece at a time.

use super::c_syntax::{is_arithmetic_word, is_qualifier};
use crate::cpp::{
    LineMap, find_all,
    lexer::{Lexer, Token},
    lines, type_tokens,
};
use ptx_manifest::decode_text;
use std::{
    collections::{BTreeSet, HashMap},
    io::{self, BufRead, Read},
    ops::Range,
};

const PIECE_BYTES: u64 = 1 << 18;
/// One of these is in the head of each kernel and variable.
const ITEM_WORDS: [&str; 3] = ["__global__ ", "__device__ ", "__constant__ "];
/// How the declaration of any other function starts.
const FUNCTION_START: &str = "___device__(";

#[derive(Default)]
pub(crate) struct Outline {
    /// The declarations of the kernels and variables, with empty bodies and no initialisers.
    pub(crate) items: String,
    /// The part of the file that defines types.
    text: String,
    statements: Vec<Statement>,
    /// The positions of the statements that may define each name.
    by_name: HashMap<String, Vec<usize>>,
    /// The positions of the enums and pragmas, which are needed although nothing names them.
    always_needed: Vec<usize>,
}

struct Statement {
    bytes: Range<usize>,
    /// Its last line in the normalised text, if that is what the compiler read.
    line: Option<u32>,
}

impl Outline {
    pub(crate) fn read(mut file: impl BufRead) -> io::Result<Self> {
        let mut outline = Self::default();
        let mut is_among_types = true;
        let mut piece = Vec::new();
        // A head has no semicolon, so each lies in one piece, with its line marker.
        while (&mut file).take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
            file.read_until(b';', &mut piece)?;
            let each = ITEM_WORDS.iter().flat_map(|word| find_all(&piece, word));
            let offsets = BTreeSet::from_iter(each);
            if is_among_types {
                let function = find_all(&piece, FUNCTION_START).next();
                let end = function.into_iter().chain(offsets.first().copied()).min();
                outline.text += &decode_text(&piece[..end.unwrap_or(piece.len())]);
                is_among_types = end.is_none();
            }
            for at in offsets {
                outline.add_item(&piece, at);
            }
            piece.clear();
        }
        outline.index_types();
        Ok(outline)
    }

    /// Adds the head that holds the offset `at`, after the line marker that gives its place.
    fn add_item(&mut self, piece: &[u8], at: usize) {
        let line_start = |end: usize| piece[..end].iter().rposition(|&byte| byte == b'\n');
        let start = line_start(at).unwrap_or(0);
        let is_in_string = piece[start..at].contains(&b'"');
        if is_in_string {
            return;
        }
        let before = &piece[line_start(start).map_or(0, |end| end + 1)..start];
        if before.starts_with(b"#") {
            self.items += &decode_text(before);
        }
        // Only the lines of a head that are markers can have a string, and so any character.
        for line in lines(&piece[start..]) {
            let ends_head = |byte: &u8| matches!(byte, b';' | b'{' | b'=');
            let end = line.iter().position(ends_head).filter(|_| line[0] != b'#');
            self.items += &decode_text(&line[..end.unwrap_or(line.len())]);
            if let Some(end) = end {
                self.items += if line[end] == b'{' { "{}\n" } else { ";\n" };
                return;
            }
        }
    }

    fn index_types(&mut self) {
        let mut lexer = Lexer::new(&self.text);
        // The tokens of the statement that is being read, less what is between its braces.
        let mut head: Vec<Token<'_>> = Vec::new();
        while let Some(token) = lexer.next() {
            head.push(token);
            match token.text.as_bytes() {
                [b'{'] => head.push(lexer.skip_block()),
                [b';' | b'#', ..] if token.text == ";" || head.len() == 1 => {
                    let position = self.statements.len();
                    if head[0].text == "enum" || token.text.starts_with("#pragma") {
                        self.always_needed.push(position);
                    } else if head.len() > 3 {
                        // A shorter one, such as `struct S;`, defines nothing.
                        for name in names(&type_tokens(&head, &[])) {
                            self.by_name.entry(name.into()).or_default().push(position);
                        }
                    }
                    self.statements.push(Statement {
                        bytes: head[0].at..token.at + token.text.len(),
                        line: LineMap::is_placeholder(token.file).then_some(token.line),
                    });
                    head.clear();
                }
                _ => {}
            }
        }
    }

    /// The definitions of all enums and of the types that `code` leads to, in the compiler's order.
    pub(crate) fn types_for(&self, code: &str) -> String {
        let text_of = |position: usize| &self.text[self.statements[position].bytes.clone()];
        let mut needed = BTreeSet::from_iter(self.always_needed.iter().copied());
        let mut pending = vec![code];
        while let Some(text) = pending.pop() {
            for name in names(&Vec::from_iter(Lexer::new(text))) {
                let positions = self.by_name.get(name).into_iter().flatten().copied();
                pending.extend(positions.filter(|at| needed.insert(*at)).map(text_of));
            }
        }
        String::from_iter(needed.into_iter().flat_map(|at| [text_of(at), "\n"]))
    }

    /// The line of the normalised text by which a struct or union of this tag is defined.
    pub(super) fn line_of(&self, tag: &str) -> Option<u32> {
        let positions = self.by_name.get(tag)?.iter();
        let statements = positions.map(|&position| &self.statements[position]);
        let mut records = statements.filter(|each| self.text[each.bytes.clone()].contains('{'));
        records.next()?.line
    }
}

/// The words that may name a type.
fn names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let is_keyword = |word: &str| {
        is_arithmetic_word(word)
            || is_qualifier(word)
            || matches!(word, "struct" | "union" | "enum")
    };
    let words = tokens.iter().filter(|token| token.is_word());
    words
        .map(|token| token.text)
        .filter(move |word| !is_keyword(word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_heads_and_the_types_behind_them_are_kept() {
        let kept = "enum E {A};\n#pragma pack(2)\nstruct In {int i;};\ntypedef struct In T[2];\n\
            struct S {T t; struct Later *p;};\nstruct Later {char c;};\n";
        let items = "# 3 \"k\"\n__global__ void k(\n# 4 \"a;{\"\nstruct S s){}\n";
        let unused = "struct Unused {struct S s;};\n".repeat(10_000);
        let body = "{\nf(\"__global__ void k(char c) {\");\n}}\n";
        let file = format!(
            "struct S; {kept}{unused}___device__(static) int f();\n\
             static __constant__ int x[1] = {{1}};\n{}",
            items.replace("{}", body)
        );
        let outline = super::Outline::read(file.as_bytes()).unwrap();
        assert_eq!(outline.types_for(&outline.items), kept);
        assert_eq!(
            outline.items,
            format!("\nstatic __constant__ int x[1] ;\n{items}")
        );
    }
}
