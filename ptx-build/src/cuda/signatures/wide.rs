//! Tells `__int128` from `long long`, since the compiler writes both as the latter.

use super::names;
use crate::cpp::lexer::{Lexer, Token};
use ptx_manifest::{Scalar, Type};
use std::collections::HashMap;

/// A file, a line and a name on it.
type Place<'a> = (&'a str, u32, &'a str);

pub(super) struct WideIntegers<'a> {
    /// The words that stand before each name of the source.
    /// Absent if the user's code mentions no 128-bit integer.
    before: Option<HashMap<Place<'a>, Vec<Hint>>>,
    /// Whether the parameter that is being read is wide, where the stub says.
    pub(super) known_from_stub: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Hint {
    int128: bool,
    long: bool,
}

impl<'a> WideIntegers<'a> {
    pub(super) fn new(source: Option<&'a str>) -> Self {
        let index = |source| {
            let (mut before, mut hint) = (HashMap::<_, Vec<_>>::new(), Hint::default());
            for token in Lexer::new(source) {
                match token.text {
                    ";" | "{" | "}" => hint = Hint::default(),
                    "__int128" => hint.int128 = true,
                    "long" => hint.long = true,
                    _ if token.is_word() && hint != Hint::default() => before
                        .entry((token.file, token.line, token.text))
                        .or_default()
                        .push(hint),
                    _ => {}
                }
            }
            before
        };
        Self {
            before: source.map(index),
            known_from_stub: None,
        }
    }

    /// The true type of `name`, which is written as `narrow` inside the struct `owner`.
    pub(super) fn resolve(&self, narrow: Type, name: Option<&Token<'a>>, owner: &str) -> Type {
        let Type::Scalar(scalar) = narrow else {
            return narrow;
        };
        match self.known_from_stub.or_else(|| self.is_wide(name, owner)) {
            Some(true) => Type::Scalar(Scalar::integer(16, scalar.is_signed())),
            Some(false) => narrow,
            None => Type::Unknown(format!(
                "the compiler does not tell whether `{}` is `long long` or `__int128`; give its type a typedef",
                name.map_or("", |name| name.text)
            )),
        }
    }

    fn is_wide(&self, name: Option<&Token<'a>>, owner: &str) -> Option<bool> {
        let Some(before) = &self.before else {
            return Some(false);
        };
        let name = name?;
        let demangled = names::demangle(name.text);
        let last = demangled.rsplit("::").next()?;
        let hint = match before.get(&(name.file, name.line, last)) {
            Some(hints) => hints
                .iter()
                .all(|hint| *hint == hints[0])
                .then_some(hints[0])?,
            // The source names neither, so it is an enum, or a parameter that the instance's name shows.
            None => match names::demangle(owner) + &demangled {
                name if name.contains('<') => Hint {
                    int128: name.contains("__int128"),
                    long: name.contains("long long"),
                },
                _ => return Some(false),
            },
        };
        (hint.int128 != hint.long).then_some(hint.int128)
    }
}
