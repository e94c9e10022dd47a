//! Source text without its comments, for where there is no preprocessor to ask.

use super::lexer::Lexer;

/// No longer token has one of these in it, so a space beside one separates nothing.
const SEPARATORS: [char; 8] = ['(', ')', '[', ']', '{', '}', ',', ';'];

/// Compilers or standards differ on these, some of which end or continue a comment.
const DISPUTED: [&str; 7] = ["??/", "??'", "??=", "\\ \n", "\\\t\n", "\r", "\0"];

/// Which spaces between tokens count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spaces {
    /// Those in directives, and those without which two tokens could become one.
    Needed,
    /// All, since a macro that makes a string of its argument shows them.
    All,
}

/// The tokens of a source, with a line for each directive. There are none if that is in doubt.
pub(crate) fn without_comments(source: &[u8], spaces: Spaces) -> Option<String> {
    // A character for each byte keeps any encoding apart from the others.
    let text = String::from_iter(source.iter().copied().map(char::from)).replace("\r\n", "\n");
    let joined = text.replace("\\\n", "");
    if DISPUTED.iter().any(|piece| text.contains(piece)) {
        return None;
    }
    let mut tokens = String::new();
    // Where the present directive starts in `tokens`.
    let mut directive = None;
    let mut starts_line = true;
    let mut follows_space = false;
    let mut rest = joined.as_str();
    while let Some(first) = rest.chars().next() {
        if rest.starts_with("//") || rest.starts_with("/*") {
            if directive.is_some_and(|start| is_in_header_name(&tokens[start..])) {
                return None;
            }
            rest = after_comment(rest)?;
            follows_space = true;
            continue;
        }
        if first <= ' ' {
            starts_line |= first == '\n';
            tokens.extend(directive.take_if(|_| first == '\n').map(|_| '\n'));
            rest = &rest[1..];
            follows_space = true;
            continue;
        }
        let token = match first {
            '#' => "#",
            _ => Lexer::new(rest).next()?.text,
        };
        // A raw string keeps the line ends that were joined above.
        let is_raw_string = first != '"' && token.ends_with('"');
        if matches!(token, "'" | "\"") || (is_raw_string && joined.len() < text.len()) {
            return None;
        }
        let is_separated = token.starts_with(SEPARATORS) || tokens.ends_with(SEPARATORS);
        let space_counts = spaces == Spaces::All || directive.is_some() || !is_separated;
        if starts_line && (first == '#' || rest.starts_with("%:")) {
            tokens.push('\n');
            directive = Some(tokens.len());
        } else if follows_space && space_counts && !tokens.is_empty() {
            tokens.push(' ');
        }
        tokens += token;
        rest = &rest[token.len()..];
        starts_line = false;
        follows_space = false;
    }
    tokens.truncate(tokens.trim_end_matches('\n').len());
    Some(tokens)
}

/// What follows the comment at the start of the text. The end of a line is no part of one.
fn after_comment(text: &str) -> Option<&str> {
    match text.strip_prefix("/*") {
        Some(body) => Some(body.split_once("*/")?.1),
        None => Some(&text[text.find('\n').unwrap_or(text.len())..]),
    }
}

/// `#include <a//b.h>` has no comment.
fn is_in_header_name(directive: &str) -> bool {
    directive.contains("include") && directive.rfind('<') > directive.rfind('>')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_change_the_code_is_dropped() {
        let tokens = |text: &str| without_comments(text.as_bytes(), Spaces::Needed);
        for [one, same] in [
            [
                "#if A\nf(1, 2);\n#endif",
                "// é\n#if A // '\nf(/*a=*/1,\r\n2);\n#endif\n",
            ],
            ["a b", "a/*\n*/b // \\\nc"],
        ] {
            assert!(
                tokens(one).is_some() && tokens(one) == tokens(same),
                "{one}"
            );
        }
        for [one, other] in [
            ["#define F(x) 1", "#define F/**/(x) 1"],
            ["#define A\nb", "#define A /*\n*/ b"],
            ["a + +b", "a ++b"],
            ["\"// a\"", "\"// b\""],
            ["1'0, '\"', \"/* a */\"", "1'0, '\"', \"/* b */\""],
            ["R\"(\" // a\n)\"", "R\"(\" // b\n)\""],
        ] {
            assert_ne!(tokens(one), tokens(other));
        }
        for text in ["#include <a//b>", "// ??/\na", "R\"(\\\n)\"", "don't /* */"] {
            assert_eq!(tokens(text), None, "{text}");
        }
    }
}
