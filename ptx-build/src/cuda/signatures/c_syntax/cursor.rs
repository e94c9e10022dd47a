//! A place in a run of tokens.

use crate::cpp::lexer::{Token, closing};

/// The tokens of a declaration that are still to be read.
pub(crate) struct Cursor<'t, 'a> {
    rest: &'t [Token<'a>],
}

impl<'t, 'a> Cursor<'t, 'a> {
    pub(crate) fn new(tokens: &'t [Token<'a>]) -> Self {
        Self { rest: tokens }
    }

    pub(crate) fn rest(&self) -> &'t [Token<'a>] {
        self.rest
    }

    /// The text of the next token, which is empty at the end.
    pub(crate) fn peek(&self) -> &'a str {
        match self.rest {
            [token, ..] => token.text,
            [] => "",
        }
    }

    /// Reads one token.
    pub(crate) fn take(&mut self) -> Option<&'a str> {
        Some(self.rest.split_off_first()?.text)
    }

    /// Reads one token if it can be a name.
    pub(crate) fn take_name(&mut self) -> Option<&'a str> {
        if is_name(self.rest.first()?) {
            self.take()
        } else {
            None
        }
    }

    /// Reads the pair of brackets that opens here, and returns what is inside.
    pub(crate) fn take_brackets(&mut self) -> Option<&'t [Token<'a>]> {
        let close = closing(self.rest, 0)?;
        let inside = self.rest.get(1..close)?;
        self.rest = &self.rest[close + 1..];
        Some(inside)
    }
}

/// An attribute may stand where an unnamed thing would have its name.
pub(super) fn is_name(token: &Token<'_>) -> bool {
    token.is_word() && token.text != "__attribute__"
}
