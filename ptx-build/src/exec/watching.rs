//! Has Cargo notice what it cannot simply be told to watch.
//!
//! Cargo looks at everything below a watched directory, so one that holds its output would make
//! every build look out of date. So would a watched file that is missing.

use ptx_toolkit::Env;
use std::path::{Path, PathBuf};

/// Cargo puts this file into each target directory that it creates.
pub(crate) const CACHE_DIR_TAG: &str = "CACHEDIR.TAG";

/// The real paths of the directories that Cargo writes to, and the links to them, which it follows.
///
/// With `build.build-dir` the target directory does not hold `OUT_DIR`, and Cargo does not name it.
pub(super) fn output_dirs(root: &Path, out_dir: &Path) -> Vec<PathBuf> {
    let entries = root.read_dir().into_iter().flatten().flatten();
    let mut dirs = Vec::from_iter(entries.map(|entry| entry.path()));
    dirs.retain(|dir| dir.join(CACHE_DIR_TAG).exists());
    dirs.extend(root.ancestors().map(|dir| dir.join("target")));
    let links = Vec::from_iter(dirs.iter().filter(|dir| dir.is_symlink()).cloned());
    dirs.extend(Env::unwatched("CARGO_TARGET_DIR").map(PathBuf::from));
    dirs.push(out_dir.into());
    let real_dirs = dirs.iter().filter_map(|dir| dir.canonicalize().ok());
    real_dirs.chain(links).collect()
}

/// Makes a directory in `parent` that looks changed once any of the missing paths exists.
///
/// It holds a link to each. Cargo passes over a link that leads nowhere, and takes the date of any
/// other, which is later than the start of this run. See `mtime_recursive` in the crate cargo-util.
#[cfg(unix)]
pub(super) fn link_to_missing(parent: &Path, missing: &[&PathBuf]) -> Option<PathBuf> {
    use std::{fs, os::unix::fs::symlink, time::SystemTime};
    let key = ptx_toolkit::Key::for_purpose("missing")
        .add_all(missing)
        .finish();
    let dir = parent.join(format!("missing-{key:.16}"));
    let _ = fs::remove_dir_all(&dir);
    fs::create_dir_all(&dir).ok()?;
    for (number, path) in missing.iter().enumerate() {
        symlink(path, dir.join(number.to_string())).ok()?;
    }
    let opened = fs::File::open(&dir).ok()?;
    opened.set_modified(SystemTime::UNIX_EPOCH).ok()?;
    Some(dir)
}

/// A symbolic link takes a privilege on Windows.
#[cfg(not(unix))]
pub(super) fn link_to_missing(_parent: &Path, _missing: &[&PathBuf]) -> Option<PathBuf> {
    None
}
