//! Keeps the order in which nvcc evaluates a call's arguments, where the tokens are enough for that.
//!
//! `cpu/order.rs` looks at all other calls.

use super::{edits::Edits, outline::Part};
use crate::cpp::lexer::{Token, closing, split};
use std::{collections::BTreeSet, ops::Range};

const ELEMENTS: [&str; 12] = [
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "longlong",
    "ulonglong",
    "float",
    "double",
];

/// Commas between the parentheses after these separate no arguments.
const NOT_CALLED: [&str; 6] = ["for", "if", "while", "switch", "return", "constexpr"];

/// A function of our headers that only fills a vector with its arguments.
struct Maker<'a> {
    vector: &'a str,
    length: usize,
}

impl<'a> Maker<'a> {
    fn named(name: &'a str) -> Option<Self> {
        let vector = match name.strip_prefix("make_")? {
            "cuComplex" | "cuFloatComplex" => "float2",
            "cuDoubleComplex" => "double2",
            vector => vector,
        };
        let (element, length) = vector.split_at_checked(vector.len().checked_sub(1)?)?;
        let length = length.parse().ok()?;
        (ELEMENTS.contains(&element) && (2..=4).contains(&length))
            .then_some(Self { vector, length })
    }
}

/// Turns `make_float2(a, b)` into a list in braces, which C++ evaluates from the left.
///
/// Returns the place of each other call that uses a variable which it also assigns, as in
/// `f(i, ++i)`. GCC makes the same of that as of `++i; f(i, i)`, so only the source shows it.
pub(super) fn keep_order(
    tokens: &[Token<'_>],
    parts: &[Part<'_>],
    edits: &mut Edits,
) -> BTreeSet<String> {
    let mut all_parts = Vec::new();
    flatten(parts, &mut all_parts);
    let names_maker = |part: &&Part<'_>| {
        let mut names = part.declaration.names.iter();
        names.any(|name| Maker::named(name).is_some())
    };
    let overloads = Vec::from_iter(all_parts.iter().copied().filter(names_maker));

    let mut doubtful = BTreeSet::new();
    for open in all_parts
        .iter()
        .flat_map(|part| part.body.clone())
        .flatten()
    {
        if tokens[open].text != "(" || edits.is_removed(open) {
            continue;
        }
        let name = &tokens[open - 1];
        let is_called = name.text == ">" || (name.is_word() && !NOT_CALLED.contains(&name.text));
        let Some(close) = is_called.then(|| closing(tokens, open)).flatten() else {
            continue;
        };
        if let Some(maker) = Maker::named(name.text)
            && calls_ours(tokens, open..close, &maker, &overloads)
        {
            edits.replace(open - 1, format!(" ::ptx_cpu::InOrder<::{}>", maker.vector));
            edits.replace(open, "{");
            edits.replace(close, "}.made()");
        } else if assigns_what_another_uses(&tokens[open + 1..close]) {
            doubtful.insert(format!("{}({})", name.file_name(), name.line));
        }
    }
    doubtful
}

fn flatten<'p, 'a>(parts: &'p [Part<'a>], all: &mut Vec<&'p Part<'a>>) {
    for part in parts {
        all.push(part);
        flatten(&part.members, all);
    }
}

/// Whether the call with these parentheses can mean only our function, and none of the source's.
fn calls_ours(
    tokens: &[Token<'_>],
    parentheses: Range<usize>,
    maker: &Maker<'_>,
    overloads: &[&Part<'_>],
) -> bool {
    let name = tokens[parentheses.start - 1].text;
    let before = &tokens[..parentheses.start - 1];
    let list = &tokens[parentheses.start + 1..parentheses.end];
    let is_qualified = [&["."][..], &["-", ">"], &[":", ":"]]
        .iter()
        .any(|signs| has_signs(&before[before.len().saturating_sub(signs.len())..], signs));
    let has_pack = |list: &[Token<'_>]| has_signs(list, &[".", ".", "."]);
    if is_qualified || has_pack(list) || split(list, ",").len() != maker.length {
        return false;
    }

    let takes_fewer = |part: &&Part<'_>| {
        part.declaration.parameters.clone().is_some_and(|range| {
            let parameters = &tokens[range.start + 1..range.end - 1];
            !has_pack(parameters) && split(parameters, ",").len() < maker.length
        })
    };
    // A comma between `<` and `>` may separate template arguments.
    let first_comparison = list.iter().position(|token| token.text == "<");
    let is_count_sure = first_comparison.is_none_or(|at| !has_signs(&list[at..], &[">"]));
    let is_namesake = |part: &&&Part<'_>| part.declaration.names.contains(&name);
    let mut namesakes = overloads.iter().filter(is_namesake);
    namesakes.all(|part| is_count_sure && takes_fewer(part))
}

/// Whether these signs follow each other somewhere, with no space between them.
fn has_signs(tokens: &[Token<'_>], signs: &[&str]) -> bool {
    tokens.windows(signs.len()).any(|window| {
        let touches = |pair: &[Token<'_>]| pair[0].at + 1 == pair[1].at;
        let texts = window.iter().map(|token| token.text);
        texts.eq(signs.iter().copied()) && window.windows(2).all(touches)
    })
}

fn assigns_what_another_uses(list: &[Token<'_>]) -> bool {
    // A lambda's statements do not run as part of the argument.
    if list.iter().any(|token| token.text == ";") {
        return false;
    }
    let arguments = split(list, ",");
    arguments.iter().enumerate().any(|(position, argument)| {
        assigned_name(argument).is_some_and(|name| {
            let mut others = arguments.iter().enumerate();
            others.any(|(at, other)| {
                let uses_it = other.iter().any(|token| token.text == name);
                at != position && (uses_it || assigned_name(other).is_some())
            })
        })
    })
}

/// The variable that an argument such as `++i`, `a[--i]` or `i += 2` changes before it is read.
fn assigned_name<'a>(argument: &[Token<'a>]) -> Option<&'a str> {
    for (at, window) in argument.windows(3).enumerate() {
        match [window[0].text, window[1].text] {
            ["+", "+"] | ["-", "-"] if window[0].at + 1 == window[1].at => {
                let follows_operand = argument[..at]
                    .last()
                    .is_some_and(|token| token.is_word() || matches!(token.text, ")" | "]"));
                if !follows_operand {
                    let operand = argument[at..].iter().find(|token| token.is_word());
                    return operand.map(|token| token.text);
                }
            }
            _ => {}
        }
    }
    let texts = Vec::from_iter(argument.iter().take(4).map(|token| token.text));
    match texts[..] {
        [_, "=", "=", ..] => None,
        [name, "=", ..]
        | [name, "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^", "=", ..]
        | [name, "<", "<", "="]
        | [name, ">", ">", "="] => argument[0].is_word().then_some(name),
        _ => None,
    }
}
