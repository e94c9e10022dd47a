//! A message that is put together at compile time, where `format!` cannot run.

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

    /// Appends as many whole characters of `piece` as there is room for.
    pub(super) const fn push(&mut self, piece: &str) {
        // A `const fn` can neither index by a range nor call `min`.
        let (_, room) = self.bytes.split_at_mut(self.len);
        let mut len = piece.len();
        if len > room.len() {
            len = room.len();
        }
        while !piece.is_char_boundary(len) {
            len -= 1;
        }
        let (kept, _) = piece.as_bytes().split_at(len);
        let (destination, _) = room.split_at_mut(len);
        destination.copy_from_slice(kept);
        self.len += len;
    }

    /// Appends a number in decimal.
    pub(super) const fn push_number(&mut self, number: usize) {
        const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(DIGITS[number % 10]);
    }

    /// The text so far.
    pub const fn as_str(&self) -> &str {
        let (used, _) = self.bytes.split_at(self.len);
        match str::from_utf8(used) {
            Ok(text) => text,
            // `push` appends only whole characters, so this does not happen.
            Err(_) => "",
        }
    }
}
