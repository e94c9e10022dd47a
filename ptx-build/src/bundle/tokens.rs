//! Knows a dependency's header by its tokens, since its comments change in any release.

use super::provenance::Settings;
use crate::{
    cpp::{Spaces, contains_any, without_comments},
    error::Result,
    exec::files,
};
use ptx_toolkit::Key;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

/// The hash of each header's tokens, by the header's portable path.
pub(super) type TokenHashes = BTreeMap<String, String>;

/// These give a place in a file or all its bytes, and macros can carry them into any header.
///
/// `assert` is not among them. Its line is only a message, and right for the release that made it.
const SEE_COMMENTS: [&str; 8] = [
    "__LINE__",
    "__builtin_LINE",
    "__builtin_COLUMN",
    "source_location",
    "#embed",
    "# embed",
    "__has_embed",
    ".incbin",
];

/// The hashes of those `headers` whose comments cannot change a module made from these inputs.
pub(super) fn hashes(
    headers: Vec<(String, &PathBuf)>,
    all_files: &BTreeSet<&PathBuf>,
    settings: &Settings,
) -> Result<TokenHashes> {
    if headers.is_empty() {
        return Ok(TokenHashes::new());
    }
    let mut texts = Vec::from_iter(settings.values().flatten().cloned());
    for path in all_files {
        texts.push(tokens(path, Spaces::All).map_or_else(|| files::read_text(path), Ok)?);
    }
    if texts
        .iter()
        .any(|text| contains_any(text.as_bytes(), &SEE_COMMENTS))
    {
        return Ok(TokenHashes::new());
    }
    let makes_string = |line: &str| line.trim_start_matches('#').replace("##", "").contains('#');
    let spaces = if texts.iter().flat_map(|text| text.lines()).any(makes_string) {
        Spaces::All
    } else {
        Spaces::Needed
    };
    let hashed = |(name, path): (String, &PathBuf)| Some((name, hash(path, spaces)?));
    Ok(headers.into_iter().filter_map(hashed).collect())
}

/// Whether the file still has the tokens that gave this hash.
pub(super) fn matches(path: &Path, recorded: &str) -> bool {
    let mut kinds = [Spaces::Needed, Spaces::All].into_iter();
    kinds.any(|spaces| hash(path, spaces).is_some_and(|hash| hash == recorded))
}

/// Users' bundles hold these, so the form never changes.
fn hash(path: &Path, spaces: Spaces) -> Option<String> {
    let kind = match spaces {
        Spaces::Needed => "tokens",
        Spaces::All => "tokens and spaces",
    };
    Some(Key::of(format!("{kind}\n{}", tokens(path, spaces)?)).to_string())
}

fn tokens(path: &Path, spaces: Spaces) -> Option<String> {
    let bytes = files::read(path).ok()?;
    without_comments(files::without_byte_order_mark(&bytes), spaces)
}
