//! C++ as text: tokens and top-level items.

pub(crate) mod items;
pub(crate) mod lexer;
