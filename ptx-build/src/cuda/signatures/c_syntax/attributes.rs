//! What attributes say about layout.

use super::{cursor::Cursor, words::number};
use crate::cpp::lexer::Token;

/// The sum of the attributes on one declaration or one struct.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    /// The largest alignment that any of them asks for.
    pub(crate) align: Option<u64>,
    pub(crate) is_packed: bool,
    /// Whether one such as `vector_size` changes the type itself.
    pub(crate) changes_type: bool,
}

impl Attributes {
    /// Adds the attributes at the cursor, if there are any. Fails on an unreadable alignment.
    ///
    /// One is written `__attribute__((__aligned__(16)))`, `__declspec(align(16))` or
    /// `__align__(16)`.
    pub(crate) fn read(&mut self, cursor: &mut Cursor<'_, '_>) -> Option<()> {
        while matches!(cursor.peek(), "__attribute__" | "__declspec" | "__align__") {
            let keyword = cursor.take()?;
            let inside = cursor.take_brackets()?;
            if keyword == "__align__" {
                self.raise_align(inside.first()?)?;
            } else {
                self.read_list(inside)?;
            }
        }
        Some(())
    }

    fn read_list(&mut self, list: &[Token<'_>]) -> Option<()> {
        for (at, token) in list.iter().enumerate() {
            match token.text.trim_matches('_') {
                // The number follows the name and an opening parenthesis.
                "aligned" | "align" => self.raise_align(list.get(at + 2)?)?,
                "packed" => self.is_packed = true,
                "vector_size" | "mode" | "ext_vector_type" => self.changes_type = true,
                _ => {}
            }
        }
        Some(())
    }

    fn raise_align(&mut self, literal: &Token<'_>) -> Option<()> {
        let align = number(literal.text).filter(|align| align.is_power_of_two())?;
        self.align = self.align.max(Some(align));
        Some(())
    }
}
