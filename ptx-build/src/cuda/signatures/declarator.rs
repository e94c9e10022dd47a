//! One C declaration: specifiers, then pointers and arrays around a name.

use super::{
    builtin::is_arithmetic_word,
    declarations::{Declared, Unit},
    enums, names, records,
};
use crate::cpp::lexer::{Token, closing};
use ptx_manifest::{MAX_NESTING, Scalar, Type};

/// What `__attribute__((…))` says about layout.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub(super) align: Option<u64>,
    pub(super) packed: bool,
    /// Attributes such as `vector_size` change the type itself.
    changes_type: bool,
}

/// The tokens that are still to be read.
struct Cursor<'t, 'a>(&'t [Token<'a>]);

impl<'t, 'a> Cursor<'t, 'a> {
    fn peek(&self) -> &'a str {
        self.0.first().map_or("", |token| token.text)
    }

    fn next(&mut self) -> Option<Token<'a>> {
        self.0.split_off_first().copied()
    }

    fn word(&mut self) -> Option<Token<'a>> {
        self.0
            .first()
            .filter(|token| token.is_word() && token.text != "__attribute__")?;
        self.next()
    }

    /// The inside of the bracket that opens here.
    fn bracket(&mut self) -> Option<&'t [Token<'a>]> {
        let end = closing(self.0, 0)?;
        let inside = self.0.get(1..end)?;
        self.0 = &self.0[end + 1..];
        Some(inside)
    }

    fn attributes(&mut self, found: &mut Attributes) -> Option<()> {
        while matches!(self.peek(), "__attribute__" | "__declspec" | "__align__") {
            let from_macro = self.next()?.text == "__align__";
            let inside = self.bracket()?;
            for (at, token) in inside.iter().enumerate() {
                let number =
                    |at: usize| number(inside.get(at)?.text).filter(|n| n.is_power_of_two());
                match token.text.trim_matches('_') {
                    _ if from_macro => found.align = found.align.max(Some(number(0)?)),
                    "aligned" | "align" => found.align = found.align.max(Some(number(at + 2)?)),
                    "packed" => found.packed = true,
                    "vector_size" | "mode" | "ext_vector_type" => found.changes_type = true,
                    _ => {}
                }
            }
        }
        Some(())
    }
}

fn number(text: &str) -> Option<u64> {
    text.trim_end_matches(['U', 'L', 'u', 'l']).parse().ok()
}

fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "volatile"
            | "__restrict__"
            | "__restrict"
            | "typedef"
            | "static"
            | "extern"
            | "register"
            | "__device__"
            | "__constant__"
            | "__managed__"
            | "__var_used__"
            | "__grid_constant__"
            | "__extension__"
    )
}

impl<'a> Unit<'a> {
    /// Reads one declaration, and records the types that it defines. `owner` names the enclosing struct.
    pub(super) fn declaration(
        &mut self,
        tokens: &[Token<'a>],
        owner: &str,
        depth: usize,
    ) -> Option<Declared> {
        if depth > MAX_NESTING {
            return None;
        }
        let (mut cursor, mut attributes) = (Cursor(tokens), Attributes::default());
        let (mut constant, mut words, mut base) = (false, Vec::new(), None);
        let mut type_align = None;
        loop {
            cursor.attributes(&mut attributes)?;
            let word = cursor.peek();
            if is_qualifier(word) {
                constant |= cursor.next()?.text == "const";
            } else if is_arithmetic_word(word) && base.is_none() {
                words.push(cursor.next()?.text);
            } else if base.is_some() || !words.is_empty() {
                break;
            } else if matches!(word, "struct" | "union" | "enum") {
                base = Some(self.tagged(&mut cursor, owner, depth)?);
            } else if let Some(scalar) = self.abi.scalar_named(cursor.word()?.text) {
                base = Some(Type::Scalar(scalar));
            } else if let Some(alias) = self.typedefs.get(word) {
                (base, type_align) = (Some(alias.ty.clone()), alias.type_align);
                constant |= alias.constant;
            } else {
                base = Some(Type::Unknown(format!(
                    "the type `{}` is not known",
                    names::demangle(word)
                )));
            }
        }
        let after_specifiers = cursor.0;
        let name = after_specifiers
            .iter()
            .find(|token| !is_qualifier(token.text) && !matches!(token.text, "*" | "("));
        let name = name.filter(|token| token.is_word() && token.text != "__attribute__");
        let mut ty = base.unwrap_or_else(|| self.abi.arithmetic(&words));
        let mut spelled: Vec<_> = tokens
            .iter()
            .filter(|token| name.is_none_or(|name| name.at != token.at))
            .map(|token| token.text)
            .collect();
        if words.iter().filter(|word| **word == "long").count() == 2 {
            ty = self.wide.resolve(ty, name, owner);
            if matches!(ty, Type::Scalar(Scalar::I128 | Scalar::U128)) {
                spelled.dedup();
                spelled
                    .iter_mut()
                    .filter(|word| **word == "long")
                    .for_each(|word| *word = "__int128");
            }
        }
        let mut declared = Declared {
            name: name.map_or("", |name| name.text).into(),
            spelling: if owner.is_empty() {
                names::spell(spelled)
            } else {
                String::new()
            },
            ty,
            constant,
            type_align,
            own_align: None,
            packed: false,
            bits: None,
        };
        wrap(&mut cursor, &mut declared, &mut 0)?;
        cursor.attributes(&mut attributes)?;
        if cursor.peek() == ":" {
            cursor.next();
            declared.bits = Some(number(cursor.next()?.text)?);
            cursor.attributes(&mut attributes)?;
        }
        if attributes.changes_type || nesting(&declared.ty) > MAX_NESTING {
            declared.ty = Type::Unknown(format!(
                "the type of `{}` has no Rust counterpart",
                declared.name
            ));
        }
        cursor.0.is_empty().then_some(Declared {
            own_align: attributes.align,
            packed: attributes.packed,
            ..declared
        })
    }

    /// A struct, union or enum, with or without a body.
    fn tagged(&mut self, cursor: &mut Cursor<'_, 'a>, owner: &str, depth: usize) -> Option<Type> {
        let (keyword, mut attributes) = (cursor.next()?, Attributes::default());
        cursor.attributes(&mut attributes)?;
        let tag = cursor.word().map(|token| token.text);
        let body = if cursor.peek() == "{" {
            Some(cursor.bracket()?)
        } else {
            None
        };
        if body.is_some() {
            cursor.attributes(&mut attributes)?;
        }
        match (keyword.text, body) {
            ("enum", Some(body)) => {
                self.enumerators
                    .insert(tag?, (body.to_vec(), attributes.packed));
                Some(Type::Void)
            }
            ("enum", None) => Some(enums::define(self, tag?, None)),
            (_, None) => Some(records::refer(self, tag?)),
            (_, Some(body)) => {
                let members = crate::cpp::lexer::split(body, ";");
                let first = members
                    .first()
                    .and_then(|member| member.iter().rfind(|token| token.is_word()));
                let key = tag.map_or_else(
                    || {
                        format!(
                            "{}::{}",
                            names::demangle(owner),
                            first.map_or("", |token| token.text)
                        )
                    },
                    String::from,
                );
                records::define(
                    self,
                    &key,
                    keyword.text == "union",
                    &members,
                    attributes,
                    depth,
                );
                Some(records::refer(self, &key))
            }
        }
    }
}

/// Applies a declarator to the type: pointers first, then suffixes, then what is in parentheses.
fn wrap(cursor: &mut Cursor<'_, '_>, declared: &mut Declared, steps: &mut usize) -> Option<()> {
    let mut step = || {
        *steps += 1;
        (*steps <= MAX_NESTING).then_some(())
    };
    step()?;
    let take = |declared: &mut Declared| Box::new(std::mem::replace(&mut declared.ty, Type::Void));
    while cursor.peek() == "*" || is_qualifier(cursor.peek()) {
        match cursor.next()?.text {
            "*" => {
                step()?;
                declared.ty = Type::Pointer {
                    to: take(declared),
                    constant: declared.constant,
                };
                (declared.constant, declared.type_align) = (false, None);
            }
            qualifier => declared.constant |= qualifier == "const",
        }
    }
    let nested = cursor.peek() == "(" && cursor.0.get(1)?.text == "*";
    let inner = if nested {
        cursor.bracket()?
    } else {
        cursor.word().map_or(&[][..], |_| &[])
    };
    let mut suffixes = Vec::new();
    while matches!(cursor.peek(), "[" | "(") {
        step()?;
        suffixes.push((cursor.peek(), cursor.bracket()?));
    }
    for suffix in suffixes.into_iter().rev() {
        declared.ty = match suffix {
            ("[", []) => Type::Array {
                of: take(declared),
                len: 0,
            },
            ("[", [len]) => Type::Array {
                of: take(declared),
                len: number(len.text)?,
            },
            ("[", _) => return None,
            _ => Type::Unknown("a function has no layout".into()),
        };
    }
    if nested {
        wrap(&mut Cursor(inner), declared, steps)
    } else {
        Some(())
    }
}

fn nesting(ty: &Type) -> usize {
    match ty {
        Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => 1 + nesting(inner),
        _ => 0,
    }
}
