//! Reads and writes the files that hold a manifest or an interface.

use crate::{Interface, Manifest};
use serde::{Serialize, de::DeserializeOwned};

/// A type that is stored as a JSON file.
///
/// The implementations are not generic, so that serde's code is compiled once, in this crate, and
/// not again in each crate that reads the files.
pub trait Json: Sized {
    /// Parses the bytes of a file.
    fn from_json(bytes: &[u8]) -> Result<Self, String>;
    /// The bytes of a file.
    fn to_json(&self) -> Vec<u8>;
}

impl Json for Manifest {
    fn from_json(bytes: &[u8]) -> Result<Self, String> {
        read(bytes)
    }

    fn to_json(&self) -> Vec<u8> {
        write(self)
    }
}

impl Json for Interface {
    fn from_json(bytes: &[u8]) -> Result<Self, String> {
        read(bytes)
    }

    fn to_json(&self) -> Vec<u8> {
        write(self)
    }
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    serde_json::from_slice(bytes).map_err(|error| error.to_string())
}

fn write(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("every map has string keys")
}
