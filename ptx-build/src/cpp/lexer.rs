//! Tokens of preprocessed C and C++, which has no comments.

/// A word, number, literal, punctuation character or whole `#` line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    /// The offset of its first byte.
    pub(crate) at: usize,
    /// The file that the last line marker named, still escaped.
    pub(crate) file: &'a str,
    pub(crate) line: u32,
}

impl Token<'_> {
    pub(crate) fn is_word(&self) -> bool {
        self.text
            .bytes()
            .next()
            .is_some_and(|byte| is_word_byte(byte) && !byte.is_ascii_digit())
    }
}

/// A line such as `# 12 "file.h" 1 3`, or MSVC's `#line 12 "file.h"`.
pub(crate) struct Marker<'a> {
    pub(crate) line: u32,
    /// Still escaped.
    pub(crate) file: &'a [u8],
    pub(crate) flags: &'a [u8],
}

impl<'a> Marker<'a> {
    pub(crate) fn parse(line: &'a [u8]) -> Option<Self> {
        let rest = line
            .strip_prefix(b"# ")
            .or_else(|| line.strip_prefix(b"#line "))?;
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = str::from_utf8(&rest[..digits]).ok()?.parse().ok()?;
        let quoted = rest[digits..].strip_prefix(b" \"").unwrap_or_default();
        let end = quoted.iter().rposition(|&byte| byte == b'"').unwrap_or(0);
        Some(Self {
            line: number,
            file: &quoted[..end],
            flags: quoted.get(end + 1..).unwrap_or_default(),
        })
    }
}

/// Undoes the escapes in a marker's file name.
pub(crate) fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return bytes,
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                rest @ ..,
            ] => ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}

fn is_word_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80..)
}

/// Follows line markers instead of yielding them. Build scripts are not optimised, hence the plain loops.
#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    file: &'a str,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            file: "",
            line: 1,
        }
    }

    /// Passes the rest of a block whose `{` was just read.
    pub(crate) fn skip_block(&mut self) {
        let (bytes, mut depth) = (self.text.as_bytes(), 1usize);
        while self.at < bytes.len() && depth > 0 {
            match bytes[self.at] {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b'\n' => self.line = self.line.saturating_add(1),
                b'"' | b'\'' => self.at = self.end_of_quoted(self.at) - 1,
                b'#' => self.at = self.follow_directive().0 - 1,
                _ => {}
            }
            self.at += 1;
        }
    }

    /// The end of the `#` line here, and whether it was a marker.
    fn follow_directive(&mut self) -> (usize, bool) {
        let rest = &self.text[self.at..];
        let line = rest.find('\n').map_or(rest, |end| &rest[..end]);
        let Some(marker) = Marker::parse(line.as_bytes()) else {
            return (self.at + line.len(), false);
        };
        self.line = marker.line.saturating_sub(1);
        if !marker.file.is_empty() {
            self.file = str::from_utf8(marker.file).unwrap_or_default();
        }
        (self.at + line.len(), true)
    }

    fn end_of_quoted(&self, start: usize) -> usize {
        let (bytes, mut at) = (self.text.as_bytes(), start + 1);
        while at < bytes.len() && bytes[at] != b'\n' {
            if bytes[at] == bytes[start] {
                return at + 1;
            }
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        start + 1
    }

    fn end_of_word(&self, start: usize) -> usize {
        let (bytes, mut at) = (self.text.as_bytes(), start + 1);
        let is_number = bytes[start].is_ascii_digit();
        while at < bytes.len()
            && (is_word_byte(bytes[at]) || is_number && matches!(bytes[at], b'.' | b'\''))
        {
            at += 1;
        }
        if bytes[at - 1] == b'R'
            && matches!(&self.text[start..at], "R" | "LR" | "uR" | "UR" | "u8R")
            && let Some((delimiter, body)) = self.text[at..]
                .strip_prefix('"')
                .and_then(|raw| raw.split_once('('))
        {
            let after = body
                .split_once(&format!("){delimiter}\""))
                .map_or("", |(_, after)| after);
            return bytes.len() - after.len();
        }
        at
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() {
            let start = self.at;
            let (end, skipped) = match bytes[start] {
                b'\n' => {
                    self.line = self.line.saturating_add(1);
                    (start + 1, true)
                }
                ..=b' ' => (start + 1, true),
                b'#' => self.follow_directive(),
                b'"' | b'\'' => (self.end_of_quoted(start), false),
                byte if is_word_byte(byte) => (self.end_of_word(start), false),
                _ => (start + 1, false),
            };
            self.at = end;
            if !skipped {
                return Some(Token {
                    text: &self.text[start..end],
                    at: start,
                    file: self.file,
                    line: self.line,
                });
            }
        }
        None
    }
}

/// The position of the bracket that closes the one at `open`.
pub(crate) fn closing(tokens: &[Token<'_>], open: usize) -> Option<usize> {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate().skip(open) {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(at);
        }
    }
    None
}

/// The runs of tokens between the separators that stand outside all brackets.
pub(crate) fn split<'t, 'a>(tokens: &'t [Token<'a>], separator: &str) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0i64;
    let is_separator = |token: &Token<'_>| {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth == 0 && token.text == separator
    };
    tokens
        .split(is_separator)
        .filter(|run| !run.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_stay_whole_and_markers_set_the_place() {
        let text = "# 7 \"a.h\" 1\nf(\"}\\\"\", '}', 1'000u,\nR\"x()\")x\")\n#pragma pack(2)\n";
        let tokens: Vec<_> = Lexer::new(text).collect();
        let texts: Vec<_> = tokens.iter().map(|token| token.text).collect();
        assert_eq!(
            texts,
            [
                "f",
                "(",
                "\"}\\\"\"",
                ",",
                "'}'",
                ",",
                "1'000u",
                ",",
                "R\"x()\")x\"",
                ")",
                "#pragma pack(2)"
            ]
        );
        assert_eq!(
            (tokens[0].file, tokens[0].line, tokens[8].line),
            ("a.h", 7, 8)
        );
    }

    #[test]
    fn escapes_in_file_names() {
        assert_eq!(unescape(br#"a\\b\"\303\251\n"#), "a\\b\"é\n".as_bytes());
    }
}
