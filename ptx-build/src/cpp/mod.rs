//! C++ as text: tokens, top-level items, and the preprocessor's output.

mod demangle;
pub(crate) mod items;
pub(crate) mod lexer;
mod line_map;
mod normalize;

pub(crate) use demangle::{demangle, source_address};
pub(crate) use line_map::LineMap;
pub(crate) use normalize::{Normalizer, SourceFile, depends_on_layout, lines, with_absolute_paths};
