//! Matches a name that may have holes, such as `attn<half, {head}>`, against a kernel's names.

use super::{DataModel, base_name, normalise, template_arguments};

/// A name as a declaration writes it.
pub struct Pattern {
    /// Normalised for a kernel of each data model.
    for_lp64: String,
    for_llp64: String,
}

/// How a kernel matches a [`Pattern`].
#[derive(Debug, PartialEq)]
pub struct Match {
    /// The number in each hole, by the hole's name. `false` is 0 and `true` is 1.
    values: Vec<(String, i128)>,
    /// Whether no argument of the pattern has left out a scope.
    is_exact: bool,
}

impl Match {
    /// The number in the hole of this name.
    pub fn value(&self, hole: &str) -> Option<i128> {
        let (_, value) = self.values.iter().find(|(name, _)| name == hole)?;
        Some(*value)
    }

    /// Whether `text` is `pattern` with a number in each hole. Only then are the numbers kept.
    fn fill(&mut self, mut pattern: &str, mut text: &str) -> bool {
        let known_count = self.values.len();
        // A hole that occurs twice has one value.
        while let Some(hole) = first_hole(pattern)
            && let Some((value, rest)) = text.strip_prefix(hole.before).and_then(leading_number)
            && self.value(hole.name).is_none_or(|known| known == value)
        {
            self.values.push((hole.name.to_owned(), value));
            pattern = hole.after;
            text = rest;
        }
        let is_match = pattern == text && first_hole(pattern).is_none();
        if !is_match {
            self.values.truncate(known_count);
        }
        is_match
    }
}

impl Pattern {
    /// Reads a name with any spacing, and with or without holes.
    pub fn new(name: &str) -> Self {
        Self {
            for_lp64: normalise(name, DataModel::Lp64),
            for_llp64: normalise(name, DataModel::Llp64),
        }
    }

    /// The normalised name.
    pub fn text(&self, model: DataModel) -> &str {
        match model {
            DataModel::Lp64 => &self.for_lp64,
            DataModel::Llp64 => &self.for_llp64,
        }
    }

    /// Matches a kernel that has these spellings, of which the first is the demangler's.
    ///
    /// Each argument may be written as any of the spellings has it. So `k<elem, {n}>` matches what
    /// the source calls `k<elem, SIZE>` and the demangler `k<float, 4>`.
    pub fn matches<'a>(
        &self,
        spellings: impl IntoIterator<Item = &'a str>,
        model: DataModel,
    ) -> Option<Match> {
        let pattern = self.text(model);
        let mut spellings = spellings.into_iter().peekable();
        let mut found = Match {
            values: Vec::new(),
            is_exact: true,
        };
        // Most kernels fail here, before their names are normalised.
        if !found.fill(base_name(pattern), base_name(spellings.peek()?)) {
            return None;
        }
        let spellings: Vec<String> = spellings.map(|name| normalise(name, model)).collect();
        let lists = Vec::from_iter(spellings.iter().map(|name| template_arguments(name)));
        let wanted = template_arguments(pattern);
        let has_parameter_list = wanted.is_empty() && base_name(pattern) != pattern;
        if has_parameter_list || lists.iter().all(|list| list.len() != wanted.len()) {
            return None;
        }

        for (position, argument) in wanted.into_iter().enumerate() {
            let known = || lists.iter().filter_map(|list| list.get(position));
            if known().any(|text| found.fill(argument, text)) {
                continue;
            }
            if !known().any(|text| abbreviates(argument, text)) {
                return None;
            }
            found.is_exact = false;
        }
        Some(found)
    }

    /// The enumerator that a matching kernel has in a hole, without its scopes.
    ///
    /// `name` is the kernel's [`name_with_enums`](crate::Item::name_with_enums).
    pub fn enumerator(&self, hole: &str, name: &str, model: DataModel) -> Option<String> {
        let name = normalise(name, model);
        let (_, enumerator) = argument_in(hole, self.text(model), &name)?.rsplit_once("::")?;
        Some(enumerator.into())
    }
}

/// The template argument that `name` has where `pattern` has only this hole.
fn argument_in<'a>(hole: &str, pattern: &str, name: &'a str) -> Option<&'a str> {
    if first_hole(pattern)
        .is_some_and(|first| [first.before, first.name, first.after] == ["", hole, ""])
    {
        return Some(name);
    }
    let mut pairs = template_arguments(pattern)
        .into_iter()
        .zip(template_arguments(name));
    pairs.find_map(|(pattern, name)| argument_in(hole, pattern, name))
}

/// The matches that leave out no scope if there are any, and otherwise all.
pub fn closest<T>(matches: impl IntoIterator<Item = (T, Match)>) -> Vec<(T, Match)> {
    let mut matches = Vec::from_iter(matches);
    if matches.iter().any(|(_, found)| found.is_exact) {
        matches.retain(|(_, found)| found.is_exact);
    }
    matches
}

/// The name of each hole, once, in the order in which they first occur.
pub fn hole_names(mut name: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some(hole) = first_hole(name) {
        if !names.contains(&hole.name) {
            names.push(hole.name);
        }
        name = hole.after;
    }
    names
}

/// The name with `word` in each hole that is called `filled`.
pub fn with_word(name: &str, filled: &str, word: &str) -> String {
    let Some(hole) = first_hole(name) else {
        return name.into();
    };
    let after = with_word(hole.after, filled, word);
    if hole.name == filled {
        format!("{}{word}{after}", hole.before)
    } else {
        format!("{}{{{}}}{after}", hole.before, hole.name)
    }
}

struct Hole<'a> {
    before: &'a str,
    name: &'a str,
    after: &'a str,
}

/// Only an identifier in braces is a hole. The demangler writes `{lambda()#1}`, which is none.
fn first_hole(text: &str) -> Option<Hole<'_>> {
    text.match_indices('{').find_map(|(open, _)| {
        let (name, after) = text[open + 1..].split_once('}')?;
        let name = name.trim();
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_identifier.then_some(Hole {
            before: &text[..open],
            name,
            after,
        })
    })
}

/// The number or truth value at the start, and the text after it.
fn leading_number(text: &str) -> Option<(i128, &str)> {
    for (word, value) in [("false", 0), ("true", 1)] {
        if let Some(rest) = text.strip_prefix(word) {
            return Some((value, rest));
        }
    }
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    let rest = magnitude.trim_start_matches(|c: char| c.is_ascii_digit());
    let value = text[..text.len() - rest.len()].parse().ok()?;
    Some((value, rest))
}

/// Whether `short` is `full` with scopes left out, as `Kv::Fp8` and `ns::Fp8` are `ns::Kv::Fp8`.
fn abbreviates(short: &str, full: &str) -> bool {
    let short_base = base_name(short);
    let full_base = base_name(full);
    let mut short_parts = short_base.rsplit("::");
    let mut full_parts = full_base.rsplit("::");
    short[short_base.len()..] == full[full_base.len()..]
        && short_parts.next() == full_parts.next()
        && short_parts.all(|part| full_parts.any(|known| known == part))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPELLINGS: [&str; 3] = [
        "attn<unsigned short, 1, Tile<64, -8>, true>",
        "attn<unsigned short, ns::Kv::Fp8, Tile<64, -8>, true>",
        "attn<elem, Fp8, Small>",
    ];

    fn values(pattern: &str, spellings: &[&str]) -> Option<Vec<i128>> {
        let found = Pattern::new(pattern).matches(spellings.iter().copied(), DataModel::Lp64)?;
        let holes = hole_names(pattern).into_iter();
        holes.map(|hole| found.value(hole)).collect()
    }

    #[test]
    fn holes_take_integers_bools_and_enums_beside_any_spelling() {
        for (pattern, expected) in [
            (
                "attn<uint16_t,{kv},Tile<{m}, {n}>,{on}>",
                &[1, 64, -8, 1][..],
            ),
            ("attn<elem, { kv }, Small>", &[1]),
            ("attn<elem, Kv::Fp8, Small, {on}>", &[1]),
            ("attn<elem, ns::Fp8, Tile<64, -8>, true>", &[]),
            ("attn<elem, {one}, Small, {one}>", &[1]),
        ] {
            let found = values(pattern, &SPELLINGS);
            assert_eq!(found.as_deref(), Some(expected), "{pattern}");
        }
        assert_eq!(values("k_{m}x{n}", &["k_16x8"]), Some(vec![16, 8]));
    }

    #[test]
    fn nothing_else_matches() {
        for pattern in [
            "attn<{ty}, 1, Small>",
            "attn<elem, {kv}>",
            "attn<elem, Other::Fp8, Small>",
            "attn<elem, {n}, Tile<{n}, -8>, true>",
            "attn<short, 1, Small>",
            "attn",
            "att{n}<elem, 1, Small>",
        ] {
            assert_eq!(values(pattern, &SPELLINGS), None, "{pattern}");
        }
        assert_eq!(values("k_{m}", &["k_16x8"]), None);
        assert_eq!(values("k(int)", &["k"]), None);
        assert!(hole_names("k<f()::{lambda()#1}, S{1}>").is_empty());
    }
}
