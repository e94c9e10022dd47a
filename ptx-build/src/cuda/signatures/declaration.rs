//! Turns one C declaration into a type, and remembers the types that it defines.
//!
//! The compiler writes one name for each declaration, with namespaces and template arguments
//! mangled into the tags:
//!
//! ```c
//! typedef unsigned long _ZSt6size_t;
//! struct U { union { int i; float f;}; const float *rows[4];};
//! ```

use super::{
    abi::{Abi, is_long_long},
    c_syntax::{
        Attributes, Cursor, Declared, apply_declarator, declarator_name, is_arithmetic_word,
        is_qualifier, number,
    },
    enums::Enums,
    int128::Int128Hints,
    layout::{self, RecordKind, Rules},
    spelling,
    types::TypeTable,
};
use crate::cpp::demangle;
use crate::cpp::lexer::{Token, split};
use ptx_manifest::{MAX_NESTING, Scalar, Type};
use std::collections::HashMap;

/// Where a declaration stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'c> {
    /// The key of the struct or union that it is a member of.
    owner: Option<&'c str>,
    /// How many definitions of structs and unions are open around it.
    depth: usize,
    /// For a kernel's parameter that the stub lists, whether the source wrote `__int128`.
    is_int128: Option<bool>,
}

impl Context<'_> {
    /// A kernel's parameter, with the words of its type in the stub if those are known.
    pub(super) fn parameter(stub_words: Option<&[&str]>) -> Self {
        Self {
            is_int128: stub_words.map(|words| words.contains(&"__int128")),
            ..Self::default()
        }
    }
}

/// What stands before the declarator, such as `static const unsigned long`.
struct Specifiers {
    /// The declaration as it would be with a bare name for its declarator.
    declared: Declared,
    is_long_long: bool,
}

/// Reads the declarations of one file, each of which may use the types of those before it.
pub(super) struct DeclarationReader<'a> {
    abi: Abi,
    int128_hints: Int128Hints<'a>,
    typedefs: HashMap<String, Declared>,
    pub(super) types: TypeTable,
    pub(super) enums: Enums<'a>,
    /// The limit on the alignment of members that `#pragma pack` has set.
    pub(super) pack: Option<u64>,
}

impl<'a> DeclarationReader<'a> {
    pub(super) fn new(abi: Abi, int128_hints: Int128Hints<'a>) -> Self {
        Self {
            abi,
            int128_hints,
            typedefs: HashMap::new(),
            types: TypeTable::default(),
            enums: Enums::default(),
            pack: None,
        }
    }

    /// Makes the declared name stand for its type from now on.
    pub(super) fn add_typedef(&mut self, mut declared: Declared) {
        declared.type_align = declared.own_align.or(declared.type_align);
        self.typedefs.insert(declared.name.clone(), declared);
    }

    /// Reads one declaration, without its semicolon. Fails if its form is not known.
    pub(super) fn read(&mut self, tokens: &[Token<'a>], context: Context<'_>) -> Option<Declared> {
        if context.depth > MAX_NESTING {
            return None;
        }
        let mut cursor = Cursor::new(tokens);
        let mut attributes = Attributes::default();
        let specifiers = self.read_specifiers(&mut cursor, &mut attributes, context)?;
        let mut declared = specifiers.declared;

        let name = declarator_name(cursor.rest());
        if let Some(name) = name {
            declared.name = name.text.into();
        }
        let mut is_widened = false;
        if specifiers.is_long_long {
            let hints = &self.int128_hints;
            declared.ty = hints.true_type(declared.ty, name, context.owner, context.is_int128);
            is_widened = matches!(declared.ty, Type::Scalar(Scalar::I128 | Scalar::U128));
        }
        if context.owner.is_none() {
            declared.spelling = spelling::of_declaration(tokens, name, is_widened);
        }

        apply_declarator(&mut cursor, &mut declared)?;
        attributes.read(&mut cursor)?;
        if cursor.peek() == ":" {
            cursor.take();
            declared.bits = Some(number(cursor.take()?)?);
            attributes.read(&mut cursor)?;
        }
        if !cursor.rest().is_empty() {
            return None;
        }

        // A chain of typedefs can nest deeper than any one declarator may.
        if attributes.changes_type || pointer_and_array_depth(&declared.ty) > MAX_NESTING {
            let reason = format!("the type of `{}` has no Rust counterpart", declared.name);
            declared.ty = Type::Unknown(reason);
        }
        declared.own_align = attributes.align;
        declared.is_packed = attributes.is_packed;
        Some(declared)
    }

    /// The type is given either by keywords or by one name, with qualifiers on any side.
    fn read_specifiers(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        attributes: &mut Attributes,
        context: Context<'_>,
    ) -> Option<Specifiers> {
        let mut is_const = false;
        let mut keywords = Vec::new();
        let mut named = None;
        loop {
            attributes.read(cursor)?;
            let word = cursor.peek();
            if is_qualifier(word) {
                is_const |= word == "const";
                cursor.take();
            } else if is_arithmetic_word(word) && named.is_none() {
                keywords.push(word);
                cursor.take();
            } else if named.is_some() || !keywords.is_empty() {
                break;
            } else if matches!(word, "struct" | "union" | "enum") {
                named = Some(Declared::of_type(self.read_tagged_type(cursor, context)?));
            } else {
                named = Some(self.look_up(cursor.take_name()?));
            }
        }
        let mut declared = match named {
            Some(declared) => declared,
            None => Declared::of_type(self.abi.arithmetic(&keywords)),
        };
        declared.is_const |= is_const;
        Some(Specifiers {
            declared,
            is_long_long: is_long_long(&keywords),
        })
    }

    /// What a built-in name or a typedef stands for.
    fn look_up(&self, name: &str) -> Declared {
        if let Some(scalar) = self.abi.scalar_named(name) {
            return Declared::of_type(Type::Scalar(scalar));
        }
        let Some(typedef) = self.typedefs.get(name) else {
            let reason = format!("the type `{}` is not known", demangle(name));
            return Declared::of_type(Type::Unknown(reason));
        };
        Declared {
            is_const: typedef.is_const,
            type_align: typedef.type_align,
            ..Declared::of_type(typedef.ty.clone())
        }
    }

    /// Reads a struct, union or enum, with or without a body.
    fn read_tagged_type(
        &mut self,
        cursor: &mut Cursor<'_, 'a>,
        context: Context<'_>,
    ) -> Option<Type> {
        let keyword = cursor.take()?;
        let mut attributes = Attributes::default();
        attributes.read(cursor)?;
        let tag = cursor.take_name();
        if cursor.peek() != "{" {
            return Some(match keyword {
                "enum" => self.enums.refer(tag?, None, &mut self.types),
                _ => self.refer_to_record(tag?),
            });
        }

        let body = cursor.take_brackets()?;
        attributes.read(cursor)?;
        let kind = match keyword {
            "enum" => {
                // The compiler defines an enum by itself, so nothing is declared with this type.
                self.enums.add(tag?, body, attributes.is_packed);
                return Some(Type::Void);
            }
            "union" => RecordKind::Union,
            _ => RecordKind::Struct,
        };
        let members = split(body, ";");
        let key = match tag {
            Some(tag) => tag.to_owned(),
            None => anonymous_key(context.owner, &members),
        };
        let rules = Rules {
            kind,
            attributes,
            pack: self.pack,
            abi: self.abi,
        };
        self.define_record(&key, &members, rules, context);
        Some(self.refer_to_record(&key))
    }

    /// A record that cannot be laid out is defined with the reason, which matters only if a
    /// kernel or variable needs it.
    fn define_record(
        &mut self,
        key: &str,
        members: &[&[Token<'a>]],
        rules: Rules,
        context: Context<'_>,
    ) {
        let inside = Context {
            owner: Some(key),
            depth: context.depth + 1,
            is_int128: context.is_int128,
        };
        let read_member = |tokens: &&[Token<'a>]| self.read(tokens, inside);
        let members: Option<Vec<_>> = members.iter().map(read_member).collect();
        let name = demangle(key);
        let laid_out = match members {
            Some(members) => layout::lay_out(&name, &members, rules, &self.types),
            None => Err(format!(
                "the compiler wrote `{name}` in a form that is not known"
            )),
        };
        match laid_out {
            Ok(record) => self.types.define_record(key, record),
            Err(reason) => self.types.define_unknown(key, name, reason),
        }
    }

    /// The type that `struct tag` names. A definition that comes later replaces the one made here.
    fn refer_to_record(&mut self, tag: &str) -> Type {
        if let Some(scalar) = self.abi.scalar_named(tag) {
            return Type::Scalar(scalar);
        }
        if self.types.definition(tag).is_none() {
            if let Some(vector) = self.abi.vector(tag) {
                self.types.define(tag, vector);
            } else {
                let name = demangle(tag);
                let reason = format!(
                    "the compiler keeps no definition of `{name}`, as no device code reads one"
                );
                self.types.define_unknown(tag, name, reason);
            }
        }
        Type::Named(tag.into())
    }
}

/// An anonymous struct or union is known by its owner and its first member, such as `U::i`.
fn anonymous_key(owner: Option<&str>, members: &[&[Token<'_>]]) -> String {
    let owner = demangle(owner.unwrap_or_default());
    let first_member = members.first().copied().unwrap_or_default();
    let member_name = first_member.iter().rfind(|token| token.is_word());
    format!("{owner}::{}", member_name.map_or("", |token| token.text))
}

fn pointer_and_array_depth(ty: &Type) -> usize {
    match ty {
        Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => {
            1 + pointer_and_array_depth(inner)
        }
        _ => 0,
    }
}
