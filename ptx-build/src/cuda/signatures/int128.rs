//! Tells `__int128` from `long long`, since the compiler writes both as the latter.
//!
//! `struct U { __int128 w; };` comes out as `struct U { long long w;};`. The line markers still
//! give the place of `w`, so the source can be asked which words stand before that name there.

use super::names;
use crate::cpp::demangle;
use crate::cpp::lexer::{Lexer, Token};
use ptx_manifest::{Scalar, Type};
use std::collections::HashMap;

/// One word on one line of the source.
#[derive(PartialEq, Eq, Hash)]
struct Place<'a> {
    file: &'a str,
    line: u32,
    word: &'a str,
}

/// Which of the two types are mentioned before a name, within its statement.
#[derive(Clone, Copy, Default, PartialEq)]
struct Hint {
    int128: bool,
    long: bool,
}

impl Hint {
    /// A hint decides only if it mentions exactly one of the types.
    fn is_int128(self) -> Option<bool> {
        (self.int128 != self.long).then_some(self.int128)
    }
}

/// What the source says about the names that may have either type.
pub(super) struct Int128Hints<'a> {
    /// A hint for each time that a word occurs on its line.
    /// The map is absent if the user's code mentions no 128-bit integer.
    by_place: Option<HashMap<Place<'a>, Vec<Hint>>>,
}

impl<'a> Int128Hints<'a> {
    pub(super) fn read(source: Option<&'a str>) -> Self {
        Self {
            by_place: source.map(collect_hints),
        }
    }

    /// The true type of `name`, which is written as `written` and may be a member of `owner`.
    ///
    /// `known_as_int128` settles the matter where the stub tells.
    pub(super) fn true_type(
        &self,
        written: Type,
        name: Option<&Token<'a>>,
        owner: Option<&str>,
        known_as_int128: Option<bool>,
    ) -> Type {
        let Type::Scalar(scalar) = written else {
            return written;
        };
        match known_as_int128.or_else(|| self.is_int128(name, owner)) {
            Some(true) => Type::Scalar(Scalar::integer(16, scalar.is_signed())),
            Some(false) => written,
            None => Type::Unknown(format!(
                "the compiler does not tell whether `{}` is `long long` or `__int128`; \
                 give its type a typedef",
                name.map_or("", |name| name.text)
            )),
        }
    }

    /// Gives no answer if the source leaves it open.
    fn is_int128(&self, name: Option<&Token<'a>>, owner: Option<&str>) -> Option<bool> {
        let Some(by_place) = &self.by_place else {
            return Some(false);
        };
        let name = name?;
        let demangled = demangle(name.text);
        let place = Place {
            file: name.file,
            line: name.line,
            word: names::unqualified(&demangled),
        };
        if let Some(hints) = by_place.get(&place) {
            let all_agree = hints.iter().all(|hint| *hint == hints[0]);
            return if all_agree {
                hints[0].is_int128()
            } else {
                None
            };
        }

        // The source mentions neither type before the name. So its type is an enum, or else a
        // template's parameter, and then the name of the instance shows the argument.
        let full_name = demangle(owner.unwrap_or_default()) + &demangled;
        if !full_name.contains('<') {
            return Some(false);
        }
        let hint = Hint {
            int128: full_name.contains("__int128"),
            long: full_name.contains("long long"),
        };
        hint.is_int128()
    }
}

fn collect_hints(source: &str) -> HashMap<Place<'_>, Vec<Hint>> {
    let mut by_place: HashMap<_, Vec<_>> = HashMap::new();
    let mut hint = Hint::default();
    for token in Lexer::new(source) {
        match token.text {
            ";" | "{" | "}" => hint = Hint::default(),
            "__int128" => hint.int128 = true,
            "long" => hint.long = true,
            word if (hint.int128 || hint.long) && token.is_word() => {
                let place = Place {
                    file: token.file,
                    line: token.line,
                    word,
                };
                by_place.entry(place).or_default().push(hint);
            }
            _ => {}
        }
    }
    by_place
}
