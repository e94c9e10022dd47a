//! Small text helpers that several crates need.

use std::{borrow::Cow, fmt::Display};

/// The text that a file or a tool's output holds. Bytes that are not UTF-8 become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// The items, separated by commas.
pub fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// Whether `text` matches a pattern in which `*` stands for any run of characters.
pub fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .split('*')
                .try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::matches_glob;

    #[test]
    fn stars_match_any_run() {
        for (pattern, text) in [
            ("a*", "a"),
            ("*_f32", "add_f32"),
            ("a*b*c", "aXbYbc"),
            ("a", "a"),
        ] {
            assert!(matches_glob(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a*a", "a"), ("a*b*c", "ac"), ("a", "ab")] {
            assert!(!matches_glob(pattern, text), "{pattern} {text}");
        }
    }
}
