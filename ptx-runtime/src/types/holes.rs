//! Compares the types that fill a symbol's holes with what its instances have there.

use super::{
    layout::{Kind, Layout, Variant},
    queries::conflicting_variants,
    text::{
        Argument::{Conflict, Str, Type},
        Text,
    },
};

/// A name in braces in a symbol.
pub struct Hole {
    /// The name.
    pub name: &'static str,
    /// What `#[hole]` lists for it. A hole for numbers has none.
    pub words: &'static [&'static str],
    /// The enumerators that the instances have in it.
    pub enumerators: &'static [Variant],
}

/// The error for the first type that its hole cannot take, if there is one. `None` is a word's.
///
/// An enum may not give an enumerator another value, but a variant need not have an instance.
#[inline]
pub(crate) const fn check_holes(mut holes: &[Hole], mut rust: &[Option<&Layout>]) -> Option<Text> {
    while let ([hole, later_holes @ ..], [ty, later_types @ ..]) = (holes, rust) {
        if ty.is_some() != hole.words.is_empty() {
            let wanted = if ty.is_some() {
                "one of its words, as a `&str`"
            } else {
                "a number, and lists no words"
            };
            let mut text = Text::new();
            text.write("the hole `{}` takes {}", &[Str(hole.name), Str(wanted)]);
            return Some(text);
        }
        if let Some(ty) = ty
            && let Kind::Enum(_, variants) = ty.kind
            && let Some(conflict) = conflicting_variants(variants, hole.enumerators)
        {
            let mut text = Text::new();
            let parts = [Type(ty), Str(hole.name), Conflict(conflict)];
            text.write("{} does not match the hole `{}`: {}", &parts);
            return Some(text);
        }
        holes = later_holes;
        rust = later_types;
    }
    None
}
