//! A contract as it was written, with its names resolved: part of what `parse` returns.

use proc_macro2::{Ident, Span, TokenStream};

/// The contents of `#[unsafe(contract(…))]`, and the parameters that are computed.
pub(crate) struct Contract {
    /// The position of each parameter that has `= …`, in order, with what gives its value.
    pub(crate) computed: Vec<(usize, Clause)>,
    pub(crate) conditions: Vec<Clause>,
    /// The position of each buffer in an `aligned(…)`, with what gives its alignment.
    pub(crate) alignments: Vec<(usize, Clause)>,
    /// A launcher has none, since it sizes its own launches.
    pub(crate) launch: Option<LaunchSizes>,
    /// Whether the function is declared `unsafe` all the same.
    pub(crate) is_unsafe: bool,
}

pub(crate) struct LaunchSizes {
    /// The `grid`, or else the `threads`.
    pub(crate) extent: Clause,
    pub(crate) is_grid: bool,
    /// A `grid` always has one.
    pub(crate) block: Option<Clause>,
    pub(crate) cluster: Option<Clause>,
    pub(crate) shared_memory: Option<Clause>,
    pub(crate) is_cooperative: bool,
    /// The integer type that the number of threads must fit.
    pub(crate) index: Ident,
}

/// One `name = …`, or one requirement.
pub(crate) struct Clause {
    /// How messages and documentation show it.
    pub(crate) text: String,
    /// One for each axis of a size, and otherwise one.
    pub(crate) terms: Vec<Term>,
    /// What the terms name, each once.
    pub(crate) operands: Vec<Operand>,
}

/// A number or a condition.
pub(crate) enum Term {
    Literal(u128),
    /// The operand at this position.
    Operand(usize),
    /// A call of the runtime's function with this name, such as `mul`.
    Arithmetic(&'static str, Box<[Term; 2]>),
    /// A comparison, `&&` or `||`, which cannot fail and so is Rust's own operator.
    Logic(TokenStream, Box<[Term; 2]>),
    /// The opposite of a condition.
    Not(Box<Term>),
    IsPowerOfTwo(Box<Term>),
}

pub(crate) struct Operand {
    pub(crate) text: String,
    pub(crate) span: Span,
    pub(crate) kind: OperandKind,
}

pub(crate) enum OperandKind {
    /// A parameter that is passed by value, or a part of one.
    Value(TokenStream),
    Constant(TokenStream),
    /// The number in the hole at this position, which has this name.
    Hole(usize, Ident),
    /// 1 if this `bool` parameter, field or constant is true, and else 0.
    Truth(TokenStream),
    /// The length of the buffer at this position, or 0 if it is absent.
    Len(usize),
    /// 1 if the optional buffer at this position is there, and else 0.
    IsSome(usize),
}
