//! The files of a prebuilt bundle. docs/shipping.md describes them; every release must read format 1.

use crate::error::{Error, ErrorKind, Result};
use ptx_toolkit::Key;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub(crate) const INDEX_FILE: &str = "bundle.json";
const FORMAT: u32 = 1;

pub(super) const MAX_JSON: u64 = 64 << 20;
pub(super) const MAX_FATBIN: u64 = 2 << 30;

#[derive(Serialize, Deserialize)]
pub(crate) struct Index {
    format: u32,
    pub(crate) modules: Vec<Record>,
}

/// One module, and what it was made from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) module: ptx_manifest::Module,
    /// Whether its fatbin was left out.
    pub(crate) signatures_only: bool,
    /// The build's settings that decide the code, one line each.
    pub(super) settings: Vec<String>,
    /// The hash of each of the package's files that was read, with LF line ends.
    pub(crate) inputs: BTreeMap<String, String>,
    /// The folders that were searched for headers.
    pub(super) header_dirs: BTreeSet<String>,
    /// The other names that a new file there must not have, separated by `|`.
    pub(super) header_names: String,
    /// The files that had such a name and were not read.
    pub(super) bystanders: BTreeSet<String>,
    pub(super) instances: BTreeSet<String>,
}

fn refuse(path: &Path, reason: impl std::fmt::Display) -> Error {
    ErrorKind::Bundle.with(format!(
        "the prebuilt bundle's {} {reason}; `cargo ptx vendor` writes it anew",
        path.display()
    ))
}

/// Reads a file that may not be larger than `limit`, and has this hash if one is given.
pub(super) fn read(path: &Path, limit: u64, hash: Option<&str>) -> Result<Vec<u8>> {
    let unreadable = |error| refuse(path, format!("cannot be read ({error})"));
    let file = path.metadata().map_err(unreadable)?;
    if file.len() > limit || !file.is_file() {
        return Err(refuse(
            path,
            format!("is not a file of at most {limit} bytes"),
        ));
    }
    let bytes = std::fs::read(path).map_err(unreadable)?;
    match hash {
        Some(hash) if Key::of(&bytes).to_string() != hash => Err(refuse(
            path,
            "is corrupt: its hash differs from the recorded one",
        )),
        _ => Ok(bytes),
    }
}

impl Index {
    pub(crate) fn new(modules: Vec<Record>) -> Self {
        Self {
            format: FORMAT,
            modules,
        }
    }

    /// Nothing if the folder holds no bundle.
    pub(crate) fn load(dir: &Path) -> Result<Option<Self>> {
        let path = dir.join(INDEX_FILE);
        path.exists()
            .then(|| {
                Self::parse(&read(&path, MAX_JSON, None)?).map_err(|reason| refuse(&path, reason))
            })
            .transpose()
    }

    pub(crate) fn parse(bytes: &[u8]) -> std::result::Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            format: u64,
        }
        let corrupt = |error| format!("is corrupt ({error})");
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let format = serde_json::from_slice::<Head>(bytes)
            .map_err(corrupt)?
            .format;
        if format != u64::from(FORMAT) {
            return Err(format!(
                "has format {format}, and this ptx-build reads format {FORMAT}: update ptx-build"
            ));
        }
        let index: Self = serde_json::from_slice(bytes).map_err(corrupt)?;
        let is_whole = |Record { module, .. }: &Record| {
            module.interface.is_some()
                && module
                    .stem
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if index.modules.iter().all(is_whole) {
            Ok(index)
        } else {
            Err("is corrupt (a module's files are not named properly)".into())
        }
    }
}
