//! A message that is put together at compile time.

const CAPACITY: usize = 2048;

/// Text that is cut off at a fixed length.
pub struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    pub(super) const fn new() -> Self {
        Self {
            bytes: [0; CAPACITY],
            len: 0,
        }
    }

    pub(super) const fn push(&mut self, mut pieces: &[&str]) -> &mut Self {
        while let [piece, rest @ ..] = pieces {
            let room = self.bytes.split_at_mut(self.len).1;
            let mut len = if piece.len() < room.len() {
                piece.len()
            } else {
                room.len()
            };
            while !piece.is_char_boundary(len) {
                len -= 1;
            }
            room.split_at_mut(len)
                .0
                .copy_from_slice(piece.as_bytes().split_at(len).0);
            self.len += len;
            pieces = rest;
        }
        self
    }

    pub(super) const fn number(&mut self, number: usize) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        self.push(&["0123456789".split_at(number % 10).1.split_at(1).0])
    }

    /// The text so far.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}
