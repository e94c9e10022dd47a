//! Why a build failed.

use std::{fmt, io, path::Path, sync::Arc};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a build failed. It prints the cause and the remedy.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<io::Error>>,
    /// Whether a compiler ran to its end and found fault with its input.
    is_refusal: bool,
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

    /// A compiler's verdict on its input, which it would give again.
    pub(crate) fn refusal(message: String) -> Self {
        Self {
            is_refusal: true,
            ..ErrorKind::Compile.with(message)
        }
    }

    pub(crate) fn is_refusal(&self) -> bool {
        self.is_refusal
    }

    /// For `map_err`: says what could not be done to which path.
    pub(crate) fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self {
            kind: ErrorKind::Io,
            message: format!("cannot {action} {}: {error}", path.display()),
            source: Some(Arc::new(error)),
            is_refusal: false,
        }
    }

    /// The same error, with a message that `edit` makes from the present one.
    pub(crate) fn reworded(self, edit: impl FnOnce(&str) -> String) -> Self {
        Self {
            message: edit(&self.message),
            ..self
        }
    }
}

impl ErrorKind {
    pub(crate) fn with(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
            source: None,
            is_refusal: false,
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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let source: &io::Error = self.source.as_ref()?;
        Some(source)
    }
}

// An `io::Error` may box anything and so is not unwind safe, but ours are never changed once made.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}
