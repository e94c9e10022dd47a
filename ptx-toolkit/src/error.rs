//! Why a tool, the cache or the driver cannot be used.

use std::{fmt, io, path::Path};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that gives its cause and its remedy.
#[derive(Debug)]
pub enum Error {
    /// An option, a version or an environment variable has a wrong value.
    InvalidSetting(String),
    /// A tool or a set of headers is not on this machine.
    NotFound(String),
    /// A download failed, or its files cannot be put in place.
    Install(String),
    /// NVIDIA's driver is missing, or does not work.
    Driver(String),
}

impl Error {
    /// For `map_err`: says where a download could not be put.
    pub(crate) fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Install(format!("cannot write {}: {error}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::InvalidSetting(message)
        | Self::NotFound(message)
        | Self::Install(message)
        | Self::Driver(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

/// For the callers that only pass the message on.
impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}
