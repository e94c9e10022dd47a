//! Which of a file's definitions mention which others.
//!
//! Names are not looked up. A word reaches every definition of that name, in any scope, so the
//! graph has each real use and some more.

use crate::cpp::{
    Cursor,
    items::{self, Item},
    lexer::Token,
};
use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

/// What nvcc's headers make of `__device__`, `__constant__` and `__managed__`.
const MEMORY_SPACES: [&str; 6] = [
    "device",
    "constant",
    "managed",
    "__device__",
    "__constant__",
    "__managed__",
];

/// A definition that a part may lack.
pub(super) struct Node<'a> {
    pub(super) kind: NodeKind,
    pub(super) names: Vec<&'a str>,
    /// The positions of the tokens that go with it.
    pub(super) tokens: Range<usize>,
    /// How often `#pragma unroll` stands in it.
    pub(super) unrolled_loops: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NodeKind {
    /// The body of a kernel that is no template.
    Kernel,
    /// The body of a kernel template, or a whole explicit instantiation or specialisation.
    Instances,
    /// The body of another function.
    Function,
    /// A whole variable in the GPU's memory.
    Variable { is_mutable: bool },
}

pub(super) struct Graph<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// For each node, the nodes that it mentions.
    mentions: Vec<BTreeSet<usize>>,
    /// The nodes that are mentioned by what every part has, such as classes and operators.
    pub(super) roots: BTreeSet<usize>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(tokens: &[Token<'a>]) -> Self {
        let mut nodes = Vec::new();
        let mut common_words = Vec::new();
        for item in items::read(tokens) {
            let node = node_of(&item, tokens);
            let end = node
                .as_ref()
                .map_or(item.tokens.end, |node| node.tokens.start);
            // To declare a function is not to use it.
            let words = words(&tokens[item.tokens.start..end]);
            common_words.extend(words.filter(|word| Some(*word) != item.head.function_name));
            nodes.extend(node);
        }

        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, node) in nodes.iter().enumerate() {
            for name in &node.names {
                by_name.entry(name).or_default().push(index);
            }
        }
        let named = |word: &str| by_name.get(word).into_iter().flatten().copied();
        let mentioned_in = |node: &Node<'_>| {
            words(&tokens[node.tokens.clone()])
                .flat_map(named)
                .collect()
        };
        Self {
            mentions: nodes.iter().map(mentioned_in).collect(),
            roots: common_words.into_iter().flat_map(named).collect(),
            nodes,
        }
    }

    /// These nodes, and the functions and variables that they lead to. No code calls a kernel.
    pub(super) fn reach(&self, starts: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut reached = BTreeSet::new();
        let mut waiting = Vec::from_iter(starts);
        while let Some(index) = waiting.pop() {
            if reached.insert(index) {
                let mentioned = self.mentions[index].iter().copied();
                waiting.extend(mentioned.filter(|&next| self.can_be_used(next)));
            }
        }
        reached
    }

    /// Whether device code can call or read the node.
    pub(super) fn can_be_used(&self, index: usize) -> bool {
        !matches!(
            self.nodes[index].kind,
            NodeKind::Kernel | NodeKind::Instances
        )
    }

    pub(super) fn is_mentioned(&self, index: usize) -> bool {
        let mut sets = [&self.roots].into_iter().chain(&self.mentions);
        sets.any(|mentioned| mentioned.contains(&index))
    }
}

/// The words among the tokens, and those in strings where inline PTX could name a variable.
fn words<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let has_ptx = tokens
        .iter()
        .any(|token| matches!(token.text, "asm" | "__asm" | "__asm__"));
    let is_searched =
        move |token: &&Token<'_>| token.is_word() || (has_ptx && token.text.starts_with('"'));
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '$';
    let searched = tokens.iter().filter(is_searched);
    searched.flat_map(move |token| token.text.split(is_separator))
}

fn node_of<'a>(item: &Item<'a>, tokens: &[Token<'a>]) -> Option<Node<'a>> {
    let head = &item.head;
    let head_tokens = &tokens[head.tokens.clone()];
    let texts = Vec::from_iter(head_tokens.iter().map(|token| token.text));
    let is_instantiation = matches!(texts[..], ["template", next, ..] if next != "<");
    let is_specialisation = texts.starts_with(&["template", "<", ">"]);
    if is_instantiation || (is_specialisation && head.is_global) {
        return Some(Node {
            kind: NodeKind::Instances,
            names: Vec::new(),
            tokens: item.tokens.clone(),
            unrolled_loops: 0,
        });
    }
    match item.has_body {
        true => function_node(item, &texts, tokens),
        false if head.is_function || head.is_template => None,
        false => variable_node(item, head_tokens),
    }
}

fn function_node<'a>(
    item: &Item<'a>,
    head_texts: &[&str],
    tokens: &[Token<'a>],
) -> Option<Node<'a>> {
    let head = &item.head;
    let name = head.function_name?;
    // A qualified name cannot be declared again, and the other bodies can steer overloads.
    let is_qualified = head_texts
        .windows(4)
        .any(|run| run == [":", ":", name, "("]);
    let is_destructor = head_texts.contains(&"~");
    let shapes_types =
        head.is_constexpr || head_texts.contains(&"consteval") || head_texts.contains(&"auto");
    if is_qualified || is_destructor || shapes_types {
        return None;
    }
    let kind = match (head.is_global, head.is_template) {
        (true, false) => NodeKind::Kernel,
        (true, true) => NodeKind::Instances,
        (false, _) => NodeKind::Function,
    };
    let body = head.tokens.end..item.tokens.end;
    let unrolls = |token: &&Token<'_>| token.is_directive() && token.text.contains("unroll");
    Some(Node {
        kind,
        names: vec![name],
        unrolled_loops: tokens[body.clone()].iter().filter(unrolls).count() as u64,
        tokens: body,
    })
}

fn variable_node<'a>(item: &Item<'a>, head: &[Token<'a>]) -> Option<Node<'a>> {
    let mut names = Vec::new();
    let mut is_on_gpu = false;
    let mut is_mutable = true;
    let mut cursor = Cursor::new(head);
    while !cursor.is_at_end() {
        if let Some(attribute) = cursor.take_attribute() {
            is_on_gpu |= attribute
                .iter()
                .any(|token| MEMORY_SPACES.contains(&token.text));
            continue;
        }
        let token = cursor.take_group()?[0];
        match token.text {
            // The declaration may define a type too, which must stay.
            "{" | "typedef" | "using" => return None,
            "=" => _ = cursor.take_until(","),
            "const" | "constexpr" => is_mutable = false,
            "*" => is_mutable = true,
            name if token.is_word() && matches!(cursor.peek(), "[" | "=" | "," | "") => {
                names.push(name)
            }
            _ => {}
        }
    }
    (is_on_gpu && !names.is_empty()).then(|| Node {
        kind: NodeKind::Variable { is_mutable },
        names,
        tokens: item.tokens.clone(),
        unrolled_loops: 0,
    })
}
