//! Leaves out what no kernel reaches by name.
//!
//! Host code is written against headers that the CPU does not have, so it may not compile. A name
//! counts wherever it stands, so either all declarations of a name stay or none does.

use super::{
    Roots,
    bodies::drop_body,
    edits::Edits,
    outline::{Part, Side},
};
use crate::cpp::lexer::Token;
use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

/// Range-based loops, structured bindings and the standard library call these without naming them.
const IMPLICIT_NAMES: [&str; 4] = ["begin", "end", "get", "swap"];

/// What goes of a part that nothing mentions.
#[derive(Clone, Copy, PartialEq)]
enum Optional {
    Nothing,
    Body,
    All,
}

pub(super) fn drop_unmentioned<'a>(
    tokens: &[Token<'a>],
    parts: &[Part<'a>],
    roots: &Roots<'a>,
    edits: &mut Edits,
) {
    let mut waiting_words = [&roots.words[..], &IMPLICIT_NAMES].concat();
    let mut unreached = vec![Optional::Nothing; parts.len()];
    let mut parts_by_name: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut own_names = HashSet::new();
    let words_in = |part: &Part<'a>, range| mentioned_words(tokens, part, range, edits);

    for (index, part) in parts.iter().enumerate() {
        let names = names_that_reach(part, &own_names);
        if !part.declaration.is_specialisation() && part.declaration.qualifier.is_none() {
            own_names.extend(&part.declaration.names);
        }
        if !names.is_empty() {
            unreached[index] = optional_of(part);
        }
        for name in names {
            parts_by_name.entry(name).or_default().push(index);
        }
        match unreached[index] {
            Optional::Nothing => waiting_words.extend(words_in(part, part.tokens.clone())),
            Optional::Body => waiting_words.extend(words_in(part, part.head())),
            Optional::All => {}
        }
    }

    while let Some(word) = waiting_words.pop() {
        for index in parts_by_name.remove(word).unwrap_or_default() {
            if std::mem::replace(&mut unreached[index], Optional::Nothing) != Optional::Nothing {
                waiting_words.extend(words_in(&parts[index], parts[index].tokens.clone()));
            }
        }
    }

    for (part, optional) in parts.iter().zip(unreached) {
        match optional {
            Optional::Nothing => {}
            Optional::Body => drop_body(part, edits),
            Optional::All => edits.remove(part.tokens.clone()),
        }
    }
}

fn optional_of(part: &Part<'_>) -> Optional {
    match part.side {
        Side::Host => Optional::All,
        Side::Device if part.body.is_some() && !part.declaration.needs_body => Optional::Body,
        Side::Device | Side::Kernel => Optional::Nothing,
    }
}

/// The names whose mention keeps a part. `own_names` are those that earlier parts have introduced.
fn names_that_reach<'a>(part: &Part<'a>, own_names: &HashSet<&'a str>) -> Vec<&'a str> {
    let declaration = &part.declaration;
    let is_own = |name: &&str| own_names.contains(name);
    if let Some(class) = declaration.qualifier.filter(is_own) {
        return vec![class];
    }
    // A system header uses its own templates out of our sight.
    if declaration.is_specialisation() && !declaration.names.iter().any(is_own) {
        return Vec::new();
    }
    declaration.names.clone()
}

/// The words in a stretch of a part that may refer to another part.
fn mentioned_words<'a>(
    tokens: &[Token<'a>],
    part: &Part<'a>,
    range: Range<usize>,
    edits: &Edits,
) -> Vec<&'a str> {
    // A function's own name, before its parameters, refers to no namesake.
    let parameters = part.declaration.parameters.as_ref();
    let name_ends = parameters.map_or(0, |parameters| parameters.start);
    let mut words = Vec::new();
    for at in range {
        let token = &tokens[at];
        let is_own_name = at < name_ends && part.declaration.name() == Some(token.text);
        if token.is_word() && !is_own_name && !edits.is_removed(at) {
            words.push(token.text);
        }
    }
    words
}
