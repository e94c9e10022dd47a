//! Splits command lines. Quotes are removed, and nothing is expanded or run.

use ptx_toolkit::path_from_bytes;
use std::ffi::{OsStr, OsString};

/// The words of a command for this machine's shell, unless its quotes are unbalanced.
pub(crate) fn split(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) {
        Some(split_windows(line))
    } else {
        shlex::split(line)
    }
}

/// On Windows only double quotes group. Backslashes are special only before one, where they escape
/// each other and then the quote.
pub(crate) fn split_windows(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut is_quoted = false;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => {
                let word = word.get_or_insert_default();
                let mut count = 1;
                while chars.next_if_eq(&'\\').is_some() {
                    count += 1;
                }
                if chars.peek() != Some(&'"') {
                    word.push_str(&"\\".repeat(count));
                    continue;
                }
                word.push_str(&"\\".repeat(count / 2));
                word.extend(chars.next_if(|_| count % 2 == 1));
            }
            '"' => {
                is_quoted = !is_quoted;
                word.get_or_insert_default();
            }
            _ if c.is_whitespace() && !is_quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// Which of a C++ compiler's `options` the word is, with the value that it holds or that follows.
pub(crate) fn option_with_value<'o>(
    word: &OsStr,
    options: &[&'o str],
    rest: &mut impl Iterator<Item = impl Into<OsString>>,
) -> Option<(&'o str, OsString)> {
    options.iter().find_map(|&option| {
        let value = match word.as_encoded_bytes().strip_prefix(option.as_bytes())? {
            [] => rest.next()?.into(),
            attached => path_from_bytes(attached).into(),
        };
        Some((option, value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backslashes_in_windows_paths_stay() {
        let words = split_windows(r#""C:\a b\cl.exe" -I"x y" -D "A=\"1\"" it's"#);
        assert_eq!(words, [r"C:\a b\cl.exe", "-Ix y", "-D", "A=\"1\"", "it's"]);
        let words = split_windows(r#""C:\dir\\" \\host\share"#);
        assert_eq!(words, [r"C:\dir\", r"\\host\share"]);
    }
}
