//! Why a build failed.

use std::{fmt, io, path::Path};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a build failed. It prints the cause and the remedy.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No CUDA toolkit was found, or it cannot be run.
    Toolkit,
    /// A target is misspelt, or this toolkit lacks it.
    Target,
    /// An option, a variable or an input file is wrong.
    Input,
    /// The compiler refused the code.
    Compile,
    /// A kernel exceeds a budget.
    Budget,
    /// A prebuilt bundle is corrupt, too new or, when it is checked, out of date.
    Bundle,
    /// A file cannot be read or written.
    Io,
}

impl Error {
    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        ErrorKind::Input.with(message)
    }

    /// For `map_err`: says what could not be done to which path.
    pub(crate) fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| ErrorKind::Io.with(format!("cannot {action} {}: {error}", path.display()))
    }
}

impl ErrorKind {
    pub(crate) fn with(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Prints the message too, since that is what `fn main() -> Result` shows.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::io("read", path))
}

pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, bytes).map_err(Error::io("write", path))
}
