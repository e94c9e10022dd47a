//! Reads a bundle's files, and refuses those that are damaged.

use super::{
    format::{Code, FORMAT, File, INDEX_FILE, Index, MAX_JSON_BYTES},
    migrate,
};
use crate::{
    error::{Error, ErrorKind, Result},
    exec::files,
};
use ptx_manifest::{Part, decode_text, json};
use ptx_toolkit::Key;
use std::path::Path;

/// The limit for any file, since no linker takes a larger fatbin.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// What is wrong with a file, as the words that follow its name in a message.
type Defect = String;

/// The index, if the directory holds a bundle.
pub(super) fn load_index(dir: &Path) -> Result<Option<Index>> {
    let path = dir.join(INDEX_FILE);
    if !path.exists() {
        return Ok(None);
    }
    let index = read_at_most(&path, MAX_JSON_BYTES).and_then(|bytes| parse_index(&bytes));
    index.map(Some).map_err(|defect| refusal(&path, &defect))
}

pub(crate) fn parse_index(bytes: &[u8]) -> Result<Index, Defect> {
    let mut format = 0;
    let index = json::parse(files::without_byte_order_mark(bytes), |root| {
        format = json::read(root, "format")?;
        match format {
            FORMAT => Index::try_from(root).map(Some),
            1..FORMAT => migrate::index(root).map(Some),
            _ => Ok(None),
        }
    });
    let index =
        index.map_err(|error| format!("is corrupt or needs a newer ptx-build ({error})"))?;
    let index = index.ok_or_else(|| {
        format!("has format {format}, and this ptx-build reads up to {FORMAT}: update ptx-build")
    })?;
    let archives = index.modules.iter().flat_map(|record| &record.archives);
    let archives = archives.map(|archive| &archive.file);
    if !(index.files().chain(archives)).all(|file| is_plain_name(&file.name)) {
        return Err("is corrupt (a module's files are not named properly)".into());
    }
    let mut all_code = index.modules.iter().flat_map(|record| &record.code);
    if !all_code.all(has_fitting_parts) {
        return Err("is corrupt (a module's parts do not make up its code)".into());
    }
    Ok(index)
}

/// The name becomes part of a path, so it must not be able to leave the bundle.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    name.chars().all(is_plain) && name.starts_with(|c| c != '.')
}

fn has_fitting_parts(code: &Code) -> bool {
    let mut sizes = code.parts.iter().map(|part| part.size);
    let total = sizes.clone().try_fold(0, u64::checked_add);
    let are_aligned = sizes.all(|size| size % Part::ALIGNMENT == 0);
    code.parts.is_empty() || (total == Some(code.fatbin.size) && are_aligned)
}

/// The bytes of a file of the bundle in `dir`, if they have the recorded hash.
pub(super) fn load_file(dir: &Path, file: &File) -> Result<Vec<u8>> {
    let path = dir.join(&file.name);
    // Git may have given PTX text other line ends, and so up to twice its size.
    let is_text = file.name.ends_with(".txt");
    let limit = file.size.min(MAX_FILE_BYTES) * if is_text { 2 } else { 1 };
    let mut bytes = read_at_most(&path, limit).map_err(|defect| refusal(&path, &defect))?;
    if is_text {
        bytes = decode_text(&bytes).replace('\r', "").into_bytes();
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(ErrorKind::Bundle.with(format!(
            "the prebuilt bundle's {} is only a pointer of Git LFS, which Cargo does not follow; \
             run `git lfs pull`, or keep the bundle out of LFS",
            path.display()
        )));
    }
    if Key::of(&bytes).to_string() != file.hash {
        let defect = "is corrupt: its hash differs from the recorded one";
        return Err(refusal(&path, defect));
    }
    Ok(bytes)
}

fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>, Defect> {
    let unreadable = |error| format!("cannot be read ({error})");
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > limit {
        return Err(format!("is not a file of at most {limit} bytes"));
    }
    std::fs::read(path).map_err(unreadable)
}

fn refusal(path: &Path, defect: &str) -> Error {
    ErrorKind::Bundle.with(format!(
        "the prebuilt bundle's {} {defect}; run `cargo ptx vendor` to write the bundle again",
        path.display()
    ))
}
