//! Content hashes.

use std::{ffi::OsStr, fmt, fs, path::Path};

/// A BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 32]);

impl Key {
    /// The hash of these bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    /// Starts a key for one purpose, so that keys of different purposes never meet.
    pub fn for_purpose(purpose: &str) -> Hasher {
        Hasher(blake3::Hasher::new())
            .add(env!("CARGO_PKG_VERSION"))
            .add(purpose)
    }

    /// Reads back the bytes of [`as_ref`](AsRef::as_ref).
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }
}

impl AsRef<[u8]> for Key {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// Prints hexadecimal digits; a precision shortens them.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&blake3::Hash::from(self.0).to_hex())
    }
}

/// Builds a [`Key`] from a sequence of values, each of which keeps its boundaries.
#[derive(Clone, Debug)]
#[must_use]
pub struct Hasher(blake3::Hasher);

impl Hasher {
    /// Adds one value.
    #[allow(clippy::should_implement_trait)]
    pub fn add(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        self.0
            .update(&(bytes.len() as u64).to_le_bytes())
            .update(bytes);
        self
    }

    /// Adds a list of arguments or paths.
    pub fn add_all(self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let add = |hasher: Self, word: &OsStr| hasher.add([1]).add(word.as_encoded_bytes());
        words
            .into_iter()
            .fold(self, |hasher, word| add(hasher, word.as_ref()))
            .add([0])
    }

    /// Adds a program's identity: its real path, size and date. Programs are too large to read.
    pub fn add_program(self, path: &Path) -> Self {
        let stamp = fs::metadata(path)
            .map(|file| (file.len(), file.modified().ok()))
            .ok();
        self.add(format!(
            "{:?} {stamp:?}",
            fs::canonicalize(path).as_deref().unwrap_or(path)
        ))
    }

    /// The key.
    pub fn finish(self) -> Key {
        Key(self.0.finalize().into())
    }
}
