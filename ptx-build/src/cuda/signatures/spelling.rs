//! Writes a type as people do, `const float*`, for messages and generated documentation.

use crate::cpp::demangle;
use crate::cpp::lexer::Token;

/// The type in a declaration.
pub(super) fn of_declaration(tokens: &[Token<'_>], name: Option<&Token<'_>>) -> String {
    let name_offset = name.map(|name| name.at);
    let type_tokens = tokens.iter().filter(|token| Some(token.at) != name_offset);
    let words: Vec<_> = type_tokens.map(|token| token.text).collect();
    of_words(&words)
}

/// The type that these words of plain C make up.
pub(super) fn of_words(words: &[&str]) -> String {
    let mut text = String::new();
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "__attribute__" => skip_parentheses(&mut words),
            "struct" | "union" | "enum" | "static" | "extern" | "__var_used__" | "__restrict__" => {
            }
            "__nv_bool" => append(&mut text, "bool", true),
            "__wchar_t" => append(&mut text, "wchar_t", true),
            _ => {
                let wants_space = word == "(" || word.starts_with(is_word_character);
                append(&mut text, &demangle(word), wants_space);
            }
        }
    }
    text
}

/// Even a word that wants a space before it gets none at the start or after an opening bracket.
fn append(text: &mut String, word: &str, wants_space: bool) {
    let allows_space = text.ends_with(is_word_character) || text.ends_with(['>', '*', ',']);
    if wants_space && allows_space {
        text.push(' ');
    }
    text.push_str(word);
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Passes the next pair of parentheses and all that is in it.
fn skip_parentheses<'a>(words: &mut impl Iterator<Item = &'a str>) {
    let mut depth = 0i32;
    for word in words {
        match word {
            "(" => depth += 1,
            ")" if depth == 1 => return,
            ")" => depth -= 1,
            _ => {}
        }
    }
}
