//! C++ as text: tokens, top-level items, and the preprocessor's output.

mod asserts;
mod comments;
mod cursor;
mod demangle;
mod excerpt;
pub(crate) mod expressions;
mod find;
mod hidden_inputs;
mod includes;
pub(crate) mod items;
pub(crate) mod lexer;
mod line_map;
mod normalize;
mod output;
mod skim;

pub(crate) use asserts::with_literal_assert_locations;
pub(crate) use comments::{Spaces, without_comments};
pub(crate) use cursor::{Cursor, as_written, spell, split, type_tokens};
pub(crate) use demangle::{demangle, is_private, source_address, source_name, source_params};
pub(crate) use excerpt::WholeText;
pub(crate) use find::{contains_any, find_all, is_in_ptx_word, mentions, split_number};
pub(crate) use hidden_inputs::{HiddenInputs, SourceText, assembler_inputs};
pub(crate) use includes::{Includes, Lookup};
pub(crate) use line_map::{Jump, LineMap};
pub(crate) use normalize::{
    LIBRARY_FLAG, Normalizer, depends_on_layout, users_lines, with_source_locations,
};
pub(crate) use output::{LineKind, lines, output_lines, with_markers_renamed};
pub(crate) use skim::{KERNEL_ATTRIBUTES, through_line, tokens_around, without_kernel_bodies};
