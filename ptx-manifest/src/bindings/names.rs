//! Rust names for C++ ones.

use std::{collections::HashSet, sync::LazyLock};

/// Keywords, and the names in Rust's prelude that a pattern cannot bind.
const RESERVED: &str = "_ as async await abstract become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self Self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield Some None Ok Err Option Result Into Q";

/// The names that are in use in one scope.
#[derive(Default)]
pub(super) struct Scope(HashSet<String>);

impl Scope {
    pub(super) fn with(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| name.to_owned()).collect())
    }

    /// Takes `wanted`, with underscores added until it is free.
    pub(super) fn claim(&mut self, wanted: String) -> String {
        let mut name = wanted;
        while !self.is_free(&name) {
            name.push('_');
        }
        self.0.insert(name.clone());
        name
    }

    pub(super) fn is_free(&self, name: &str) -> bool {
        static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());
        !WORDS.contains(name) && !self.0.contains(name)
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn identifier(name: String, fallback: &str) -> String {
    match name.chars().next() {
        Some(first) if !first.is_ascii_digit() => name,
        _ => format!("{fallback}{name}"),
    }
}

/// Keeps a name that is a plain identifier; `ns::sum<float, -1>` becomes `ns_sum_float_neg1`.
pub(super) fn plain(name: &str, fallback: &str) -> String {
    let joined = if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        name.to_owned()
    } else {
        words(&name.replace('-', " neg").replace('*', " ptr"))
            .collect::<Vec<_>>()
            .join("_")
    };
    identifier(joined, fallback)
}

/// `Array<short, 3>` becomes `ArrayShort3`, and `block_q4` becomes `BlockQ4`.
pub fn camel(name: &str) -> String {
    let capitalise = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    identifier(words(name).map(capitalise).collect(), "Type")
}

/// `addBias` becomes `ADD_BIAS`.
pub fn capitals(name: &str) -> String {
    let mut result = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            result.push('_');
        }
        after_lower = c.is_lowercase();
        result.extend(c.to_uppercase());
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpp_names_become_identifiers() {
        assert_eq!(plain("ns::sum<float, -1>", "k"), "ns_sum_float_neg1");
        assert_eq!(plain("", "arg2"), "arg2");
        assert_eq!(camel("Array<short, 3>"), "ArrayShort3");
        assert_eq!(capitals("addBias_f32"), "ADD_BIAS_F32");
        let mut scope = Scope::with(&["launch"]);
        let claimed = ["type", "launch", "type_", "x"].map(|name| scope.claim(name.into()));
        assert_eq!(claimed, ["type_", "launch_", "type__", "x"]);
    }
}
