//! Between command lines as text and as arguments.

use std::path::{Path, PathBuf};

/// Splits a command that nvcc printed. Quotes are removed, and nothing is expanded or run.
pub(super) fn split(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let escapes = |next: &char| match quote {
            _ if cfg!(windows) => *next == '"',
            None => true,
            Some(quote) => quote == '"' && "\"\\$`".contains(*next),
        };
        match c {
            '\\' => word
                .get_or_insert_default()
                .push(chars.next_if(escapes).unwrap_or(c)),
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() && (c == '"' || !cfg!(windows)) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ if c.is_whitespace() && quote.is_none() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// A path that no compiler takes for an option, a response file or a verbatim Windows path.
pub(crate) fn as_argument(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@' | b'=' | b'$', ..] => Path::new(".").join(path),
        _ => without_verbatim_prefix(path),
    }
}

pub(super) fn without_verbatim_prefix(path: &Path) -> PathBuf {
    match path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(rest) => rest
            .strip_prefix(r"UNC\")
            .map_or_else(|| rest.into(), |share| format!(r"\\{share}").into()),
        None => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn quotes_are_removed_and_nothing_is_expanded() {
        let words = split(r#""/a b"/g++  -I"x y" -D "A=\"$(id)\"" --cmdline="" 'c d'"#);
        assert_eq!(
            words,
            [
                "/a b/g++",
                "-Ix y",
                "-D",
                "A=\"$(id)\"",
                "--cmdline=",
                "c d"
            ]
        );
    }

    #[test]
    fn verbatim_prefixes_are_dropped() {
        assert_eq!(as_argument(r"\\?\C:\k.cu".as_ref()), Path::new(r"C:\k.cu"));
        assert_eq!(
            as_argument(r"\\?\UNC\host\k.cu".as_ref()),
            Path::new(r"\\host\k.cu")
        );
    }
}
