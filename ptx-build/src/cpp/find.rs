//! Finds words in megabytes of text.
//!
//! `str::contains` is generic, and so is not optimised in a build script. There it takes ten times
//! as long as this plain loop, which is Horspool's search.

use std::str::FromStr;

/// The offset of each occurrence of `word`.
pub(crate) fn find_all<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let word = word.as_bytes();
    // How far the word can move on when its last byte lies over this one.
    let mut steps = [word.len(); 256];
    let last = word.len().saturating_sub(1);
    for (position, &byte) in word[..last].iter().enumerate() {
        steps[usize::from(byte)] = last - position;
    }
    let mut end = last;
    std::iter::from_fn(move || {
        let len = text.len();
        let last_byte = *word.last()?;
        while end < len {
            let start = end - last;
            let byte = text[end];
            end += steps[byte as usize];
            if byte == last_byte && text[start] == word[0] && text[start..].starts_with(word) {
                return Some(start);
            }
        }
        None
    })
}

/// Whether any of the words occurs.
pub(crate) fn contains_any(text: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| find_all(text, word).next().is_some())
}

/// The offsets at which `name` stands as a whole word of PTX.
pub(crate) fn mentions<'a>(ptx: &'a [u8], name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let continues = |byte: Option<&u8>| byte.is_some_and(|&byte| is_in_ptx_word(byte.into()));
    find_all(ptx, name)
        .filter(move |&at| !continues(ptx[..at].last()) && !continues(ptx.get(at + name.len())))
}

/// Whether this is part of a name, or of a word such as `%tid.x` or `add.s32`.
pub(crate) fn is_in_ptx_word(c: char) -> bool {
    !c.is_ascii() || c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.')
}

/// The decimal number that the text starts with, and the rest.
pub(crate) fn split_number<T: FromStr>(text: &str) -> Option<(T, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let text = "abaabab_a__b__ab";
        for start in 0..text.len() {
            for end in start + 1..=text.len() {
                let word = &text[start..end];
                let expected = (0..text.len()).filter(|&at| text[at..].starts_with(word));
                assert!(
                    super::find_all(text.as_bytes(), word).eq(expected),
                    "{word}"
                );
            }
        }
        assert!(!super::contains_any(b"ab", &["abc", "ba", ""]));
    }
}
