//! The files that decide what the preprocessor writes, and whether they have changed.

use super::digests::Digests;
use crate::cpp::SourceFile;
use ptx_manifest::decode_text;
use ptx_toolkit::{Key, stored};
use std::{
    collections::{BTreeSet, HashSet},
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

/// What one run of the preprocessor depended on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    /// The user's files that it read.
    pub(crate) user_files: Vec<PathBuf>,
    /// The toolkit's and the system's files that it read.
    pub(crate) system_files: Vec<PathBuf>,
    /// The user's directories in which a new header could be found before a present one.
    pub(crate) dirs: Vec<PathBuf>,
    /// The names that `__has_include` asked about.
    pub(crate) probed: Vec<PathBuf>,
}

stored!(Inputs {
    user_files,
    system_files,
    dirs,
    probed
});

impl Inputs {
    /// The inputs of a run that named `files` in its line markers, and searched `include_dirs`.
    pub(crate) fn new(files: Vec<SourceFile>, include_dirs: &[PathBuf]) -> Self {
        let mut inputs = Self::default();
        let mut dirs = BTreeSet::from_iter(include_dirs.iter().cloned());
        for SourceFile { path, is_users } in files {
            // Markers also name `<built-in>` and whatever `#line` makes up.
            if !path.is_file() {
                continue;
            }
            if is_users || include_dirs.iter().any(|dir| path.starts_with(dir)) {
                dirs.insert(directory_of(&path).into());
                inputs.probed.extend(probed_names(&path));
                inputs.user_files.push(path);
            } else {
                inputs.system_files.push(path);
            }
        }
        inputs.dirs = dirs.into_iter().collect();
        inputs
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.user_files.iter().chain(&self.system_files)
    }

    /// Every file and directory whose change Cargo must notice.
    pub(super) fn paths_to_watch(&self) -> impl Iterator<Item = &PathBuf> {
        self.files().chain(&self.dirs)
    }

    /// The files in the user's directories that are named like an input, and so could shadow it.
    pub(crate) fn namesakes(&self) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        for dir in &self.dirs {
            let candidates = self.probed.iter().map(|name| dir.join(name));
            found.extend(candidates.filter(|path| path.is_file()));
        }

        // `#include <sys/types.h>` could be shadowed below any `sys`, so the walk descends into
        // each directory that is named like a part of some input's path.
        let wanted = || self.files().chain(&self.probed);
        let file_names: HashSet<&OsStr> = wanted().filter_map(|path| path.file_name()).collect();
        let parents: HashSet<&Path> = wanted().filter_map(|path| path.parent()).collect();
        let dir_names: HashSet<&OsStr> = parents.iter().flat_map(|parent| parent.iter()).collect();
        let mut waiting = self.dirs.clone();
        let mut visited = HashSet::new();
        while let Some(dir) = waiting.pop() {
            if !dir.canonicalize().is_ok_and(|real| visited.insert(real)) {
                continue;
            }
            for name in sorted_entries(&dir) {
                if file_names.contains(&*name) && dir.join(&name).is_file() {
                    found.insert(dir.join(name));
                } else if dir_names.contains(&*name) {
                    waiting.push(dir.join(name));
                }
            }
        }
        found
    }

    /// The hash of all their contents, unless one is gone or may have changed after `since`.
    pub(super) fn fingerprint(&self, digests: &Digests, since: SystemTime) -> Option<Key> {
        let mut hasher = Key::for_purpose("inputs");
        for path in self.files().chain(&self.namesakes()) {
            hasher = hasher
                .add(path.as_os_str().as_encoded_bytes())
                .add(digests.of(path, since)?);
        }
        Some(hasher.finish())
    }
}

fn directory_of(file: &Path) -> &Path {
    match file.parent() {
        Some(dir) if !dir.as_os_str().is_empty() => dir,
        _ => Path::new("."),
    }
}

fn sorted_entries(dir: &Path) -> Vec<OsString> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut names: Vec<OsString> = entries.map(|entry| entry.file_name()).collect();
    names.sort();
    names
}

/// The header names that follow `__has_include` in a file.
fn probed_names(file: &Path) -> Vec<PathBuf> {
    let bytes = fs::read(file).unwrap_or_default();
    let text = decode_text(&bytes);
    let rests_of_lines = text
        .split("__has_include")
        .skip(1)
        .filter_map(|rest| rest.lines().next());
    rests_of_lines
        .filter_map(|line| line.split(['"', '<', '>']).nth(1))
        .filter(|name| !name.is_empty())
        .map(PathBuf::from)
        .collect()
}
