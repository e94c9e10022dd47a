//! A file's items and their members, each with the side that it is for.

use super::{declaration::Declaration, shared::SHARED_MARK};
use crate::cpp::{
    items::{self, DEVICE_MARK, GLOBAL_MARK, Item, ItemKind},
    lexer::Token,
};
use std::{collections::HashMap, ops::Range};

/// Classes nested deeper than this are taken as they are, so that no text overflows the stack.
const MAX_NESTING: usize = 32;

/// Where code is meant to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    /// It has none of CUDA's keywords. Device code may still use its types and constants.
    Host,
    /// It is `__device__` or the like, or it is a class with such a member.
    Device,
    Kernel,
}

/// An item or a member. All positions count the tokens of the whole file.
pub(super) struct Part<'a> {
    pub(super) tokens: Range<usize>,
    /// A function's body, with the member initialisers before it.
    pub(super) body: Option<Range<usize>>,
    pub(super) declaration: Declaration<'a>,
    pub(super) side: Side,
    pub(super) is_constexpr: bool,
    pub(super) members: Vec<Part<'a>>,
    /// The namespaces around it, each followed by `::`.
    namespaces: String,
}

impl Part<'_> {
    /// The positions of all but its body.
    pub(super) fn head(&self) -> Range<usize> {
        let end = self
            .body
            .as_ref()
            .map_or(self.tokens.end, |body| body.start);
        self.tokens.start..end
    }

    /// How code outside all namespaces refers to a name that it declares.
    pub(super) fn qualify(&self, name: &str) -> String {
        match self.declaration.qualifier {
            Some(qualifier) => format!("{}{qualifier}::{name}", self.namespaces),
            None => format!("{}{name}", self.namespaces),
        }
    }
}

/// The top-level parts of a file, in order.
pub(super) fn read<'a>(tokens: &[Token<'a>]) -> Vec<Part<'a>> {
    let mut parts = read_range(tokens, 0..tokens.len(), 0);
    inherit_sides(&mut parts);
    parts
}

fn read_range<'a>(tokens: &[Token<'a>], range: Range<usize>, depth: usize) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for item in items::read(&tokens[range.clone()]) {
        if item.kind != ItemKind::Directive && !item.tokens.is_empty() {
            parts.push(read_part(tokens, &item, range.start, depth));
        }
    }
    parts
}

/// The positions in `item` count from `offset`.
fn read_part<'a>(tokens: &[Token<'a>], item: &Item<'a>, offset: usize, depth: usize) -> Part<'a> {
    let head_end = offset + item.head.tokens.end;
    let end = offset + item.tokens.end;
    let mut start = offset + item.tokens.start;
    while start + 2 < head_end && matches!(tokens[start].text, "public" | "protected" | "private") {
        start += 2;
    }
    let declaration = Declaration::read(tokens, start..head_end);

    let has = |mark| tokens[start..head_end].iter().any(|t| t.text == mark);
    let side = if item.head.is_global {
        Side::Kernel
    } else if has(DEVICE_MARK) || has(SHARED_MARK) || has(GLOBAL_MARK) {
        Side::Device
    } else {
        Side::Host
    };
    let has_body = item.kind == ItemKind::FunctionDefinition && declaration.is_function();
    let members = match &declaration.members {
        Some(members) if depth < MAX_NESTING => read_range(tokens, members.clone(), depth + 1),
        _ => Vec::new(),
    };
    Part {
        tokens: start..end,
        body: has_body.then(|| start_of_body(tokens, &declaration, head_end)..end),
        side,
        is_constexpr: item.head.is_constexpr || has("consteval"),
        members,
        namespaces: item.scope.qualify(""),
        declaration,
    }
}

/// The colon before a constructor's member initialisers, or else the brace at `head_end`.
fn start_of_body(tokens: &[Token<'_>], declaration: &Declaration<'_>, head_end: usize) -> usize {
    let is_colon = |at: usize| tokens[at].text == ":";
    let after_parameters = declaration.parameters.as_ref().map_or(head_end, |p| p.end);
    (after_parameters..head_end)
        .find(|&at| is_colon(at) && !is_colon(at - 1) && !is_colon(at + 1))
        .unwrap_or(head_end)
}

/// Gives a definition without keywords the side of the template, member or prototype that it is of.
fn inherit_sides(parts: &mut [Part<'_>]) {
    // The keys are a class's name, if any, and the function's. Operators all have the empty name.
    let mut declared = HashMap::new();
    let mut awaiting_body = HashMap::new();
    for part in parts {
        let declaration = &part.declaration;
        let name = declaration.name().unwrap_or_default();
        for member in part.members.iter().filter(|m| m.side != Side::Host) {
            let member_name = member.declaration.name().unwrap_or_default();
            declared.insert((Some(name), member_name), member.side);
        }
        if !declaration.is_function() {
            continue;
        }
        if part.side != Side::Host {
            declared.insert((None, name), part.side);
            match part.body {
                None => awaiting_body.insert(name, part.side),
                Some(_) => awaiting_body.remove(name),
            };
            continue;
        }
        let of_member = declaration
            .qualifier
            .and_then(|class| declared.get(&(Some(class), name)));
        let of_template = declared
            .get(&(None, name))
            .filter(|_| declaration.is_specialisation());
        let of_prototype = awaiting_body
            .get(name)
            .filter(|side| **side == Side::Device);
        if let Some(&side) = of_member.or(of_template).or(of_prototype) {
            part.side = side;
        }
    }
}
