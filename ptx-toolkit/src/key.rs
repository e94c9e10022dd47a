//! Content hashes.

use crate::Stored;
use std::{ffi::OsStr, fmt, fs, io, path::Path};

/// A BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; Self::BYTES]);

impl Key {
    /// The length of a key.
    pub(crate) const BYTES: usize = 32;

    /// The hash of these bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }

    /// The hash of a file, which is never in memory as a whole.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(fs::File::open(path)?)?;
        Ok(Self(hasher.finalize().into()))
    }

    /// Starts a key for one purpose, so that keys of different purposes never meet.
    pub fn for_purpose(purpose: &str) -> Hasher {
        Hasher(blake3::Hasher::new())
            .add(env!("CARGO_PKG_VERSION"))
            .add(purpose)
    }
}

impl Stored for Key {
    fn store(&self, output: &mut Vec<u8>) {
        output.extend_from_slice(&self.0);
    }

    fn load(input: &mut &[u8]) -> Option<Self> {
        input.split_off(..Self::BYTES)?.try_into().ok().map(Self)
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
    pub fn add_all(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        const ANOTHER_WORD: [u8; 1] = [1];
        const END_OF_LIST: [u8; 1] = [0];
        for word in words {
            self = self.add(ANOTHER_WORD).add(word.as_ref().as_encoded_bytes());
        }
        self.add(END_OF_LIST)
    }

    /// Adds a value in the form that the cache would hold it in.
    pub fn add_stored(self, value: &impl Stored) -> Self {
        self.add(value.to_stored())
    }

    /// Adds a program's real path, size and date, which is quicker than reading it.
    pub fn add_program(self, path: &Path) -> Self {
        let real_path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let metadata = fs::metadata(path).ok();
        let size = metadata.as_ref().map(fs::Metadata::len);
        let date = metadata.and_then(|file| file.modified().ok());
        self.add(format!("{real_path:?} {size:?} {date:?}"))
    }

    /// The key.
    pub fn finish(self) -> Key {
        Key(self.0.finalize().into())
    }
}
