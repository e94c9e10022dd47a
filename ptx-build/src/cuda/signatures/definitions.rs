//! A digest of each function, variable and type in `*.cudafe1.gpu`.
//!
//! In that file every name is looked up, every template instantiated and every constant folded. So
//! two texts that give a name the same digest mean the same by it, whatever else they hold.

use super::device_code::is_function_head;
use crate::cpp::{
    Cursor,
    lexer::{Lexer, Token},
};
use ptx_toolkit::{Key, stored};
use std::collections::{BTreeMap, HashMap};

const NATURAL_PACKING: &str = "#pragma pack()";
/// What stands before each member function.
const ALIGNMENT_STATEMENT: &str = "\".align 2\"";

#[derive(Clone)]
pub(crate) struct Digest {
    /// A symbol, or a tag after `struct`. What has a made-up name is known by its key.
    pub(crate) name: String,
    /// The hash of all the declarations of that name.
    pub(crate) key: Key,
    pub(crate) has_body: bool,
}

stored!(Digest {
    name,
    key,
    has_body
});

/// Declarations, with the names that the compiler made up replaced by their order of appearance.
#[derive(Default)]
struct Shape<'a> {
    text: Vec<u8>,
    made_up: Vec<&'a str>,
    has_body: bool,
}

/// The digests of all that the file declares.
pub(crate) fn digests(device_file: &str) -> Vec<Digest> {
    let mut shapes: BTreeMap<String, Shape<'_>> = BTreeMap::new();
    let mut lexer = Lexer::new(device_file);
    let mut packing = NATURAL_PACKING;
    while let Some((name, shape)) = read_declaration(&mut lexer, &mut packing) {
        let Some(name) = name else { continue };
        let known = shapes.entry(name).or_default();
        known.text.extend_from_slice(&shape.text);
        known.made_up.extend_from_slice(&shape.made_up);
        known.has_body |= shape.has_body;
    }
    let digest = |(name, shape): (&String, &Shape<'_>)| {
        let key = key_of(shape, &shapes);
        let name = match is_made_up(name) {
            true => key.to_string(),
            false => name.clone(),
        };
        Digest {
            name,
            key,
            has_body: shape.has_body,
        }
    };
    shapes.iter().map(digest).collect()
}

/// Hashes a shape with those of the unnamed types and constants that it leads to.
fn key_of(shape: &Shape<'_>, shapes: &BTreeMap<String, Shape<'_>>) -> Key {
    let mut key = Key::for_purpose("definition");
    let mut reached = vec![shape];
    let mut next = 0;
    while let Some(&shape) = reached.get(next) {
        key = key.add(&shape.text);
        for mentioned in shape.made_up.iter().filter_map(|name| shapes.get(*name)) {
            if !reached.iter().any(|known| std::ptr::eq(*known, mentioned)) {
                reached.push(mentioned);
            }
        }
        next += 1;
    }
    key.finish()
}

/// Reads up to the end of the next declaration, which has no name if it says nothing.
fn read_declaration<'a>(
    lexer: &mut Lexer<'a>,
    packing: &mut &'a str,
) -> Option<(Option<String>, Shape<'a>)> {
    let mut shape = Shape::default();
    let mut numbers = HashMap::new();
    // The tokens before the first `{` or `=`.
    let mut head = Vec::new();
    let mut is_in_head = true;
    let mut depth = 0usize;
    loop {
        let token = lexer.next()?;
        let bytes = token.text.as_bytes();
        let mut is_last = false;
        match bytes {
            [b'#', ..] if token.text.starts_with("#pragma pack(") => {
                *packing = token.text;
                if head.is_empty() {
                    continue;
                }
            }
            // Conditions guard the prototypes of built-in functions, and are mostly empty.
            [b'#', ..] if !token.text.starts_with("#pragma") => continue,
            [b'{'] => {
                shape.has_body |= is_in_head && is_function_head(&head);
                is_in_head = false;
                depth += 1;
            }
            [b'}'] => {
                depth = depth.saturating_sub(1);
                is_last = depth == 0 && shape.has_body;
            }
            [b'='] => is_in_head = false,
            [b';'] => is_last = depth == 0,
            [b'#', ..] => {}
            _ if is_in_head => {
                if head.is_empty() {
                    shape.text.extend_from_slice(packing.as_bytes());
                }
                head.push(token);
            }
            _ => {}
        }
        if matches!(bytes, [b'_', b'_', ..]) && is_made_up(token.text) {
            let number = *numbers.entry(token.text).or_insert(shape.made_up.len());
            if number == shape.made_up.len() {
                shape.made_up.push(token.text);
            }
            shape.text.push(b'#');
            shape.text.extend_from_slice(&number.to_le_bytes());
        } else {
            shape.text.extend_from_slice(bytes);
            shape.text.push(b' ');
        }
        if is_last {
            return Some((declared_name(&head, is_in_head), shape));
        }
    }
}

/// Names such as `__T12`, `__C3` and `__cuda_local_var_40_7_x` count lines or what came before.
fn is_made_up(name: &str) -> bool {
    let is_numbered = |rest: &[u8]| rest.iter().all(u8::is_ascii_digit);
    match name.as_bytes() {
        [b'_', b'_', b'A'..=b'Z', b'0'..=b'9', rest @ ..] => is_numbered(rest),
        _ => name.starts_with("__cuda_local_var_"),
    }
}

/// A name that is misread only joins declarations, and so can make equal ones seem to differ.
fn declared_name(head: &[Token<'_>], is_whole_declaration: bool) -> Option<String> {
    let mut words = Vec::new();
    let mut cursor = Cursor::new(head);
    while let Some(token) = cursor.take() {
        let is_macro = token.text.starts_with("__") && token.text.ends_with("__");
        if cursor.peek() == "(" && (is_macro || token.text == "__declspec") {
            let arguments = cursor.take_brackets();
            if matches!(arguments, Some([only]) if only.text == ALIGNMENT_STATEMENT) {
                return None;
            }
        } else {
            words.push(token.text);
        }
    }
    match words[..] {
        ["struct" | "union" | "enum", _] if is_whole_declaration => return None,
        ["struct" | "union" | "enum", tag] if is_made_up(tag) => return Some(tag.into()),
        ["struct" | "union" | "enum", tag] => return Some(format!("struct {tag}")),
        _ => {}
    }
    // In `int (*name)(int)`, the first parenthesis follows the type.
    let ends_name = |at: &usize| match words[*at..] {
        ["(", "*", ..] => false,
        [next, ..] => matches!(next, "(" | "[" | ")"),
        [] => true,
    };
    let end = (1..=words.len()).find(ends_name);
    Some(end.map_or("", |end| words[end - 1]).into())
}

#[cfg(test)]
mod tests {
    /// The names whose digests in the first file are not in the second.
    fn changed(first: &str, second: &str) -> Vec<String> {
        let others = super::digests(second);
        let mut digests = super::digests(first);
        digests.retain(|digest| others.iter().all(|other| other.key != digest.key));
        digests.retain(|digest| digest.name != digest.key.to_string());
        digests.into_iter().map(|digest| digest.name).collect()
    }

    #[test]
    fn only_a_change_of_meaning_changes_a_digest() {
        let file = "#pragma pack(1)\nstruct S { char c; int i;};\n#pragma pack()\n\
            typedef int (*Op)(int); static const char __T0[2] = \"a\"; static int x[1];\n\
            static int x[1] = {4}; ___device__(static) int f(void);\n\
            __launch_bounds__(8) __global__ void k(int *p){ int __T1; int __T2; __T1 = *__T0; }\n\
            __asm__(\".align 2\"); ___device__(static) int f(void){ return 1; }";
        for (from, to, expected) in [
            ("__T", "__T4", &[][..]),
            ("#pragma pack(1)", "", &["struct S"]),
            ("(*Op)(int)", "(*Op)(long)", &["Op"]),
            ("\"a\"", "\"b\"", &["k"]),
            ("__T1 =", "__T2 =", &["k"]),
            ("static int x[1] = {4};", "", &["x"]),
            ("{ return 1; }", ";", &["f"]),
        ] {
            assert_eq!(changed(file, &file.replace(from, to)), expected, "{from}");
        }
    }
}
