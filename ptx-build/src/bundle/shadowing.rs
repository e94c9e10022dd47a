//! Finds the files that could shadow a header, where there is no compiler to ask.

use crate::{
    cpp::{HiddenInputs, SourceText},
    exec::{
        PATH_VARIABLES, Script,
        files::{names_in, read_text},
    },
};
use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The files in or below `dirs` that are named like one of `files` or of the headers in `names`.
pub(super) fn files_named_like(
    script: &Script,
    dirs: &[PathBuf],
    files: &[PathBuf],
    names: &[PathBuf],
) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let own_names = files.iter().flatten().map(PathBuf::from);
    let all_names = Vec::from_iter(own_names.chain(names.iter().cloned()));
    for dir in dirs {
        script.watch_for_headers(dir, &all_names);
        let candidates = names.iter().map(|name| dir.join(name));
        found.extend(candidates.filter(|path| path.is_file()));
    }

    // `#include <sys/types.h>` could be shadowed below any `sys`, so the walk descends into
    // each directory that is named like a part of some input's path.
    let wanted = || files.iter().chain(names);
    let file_names: HashSet<&OsStr> = wanted().filter_map(|path| path.file_name()).collect();
    let parents: HashSet<&Path> = wanted().filter_map(|path| path.parent()).collect();
    let dir_names: HashSet<&OsStr> = parents.iter().flat_map(|parent| parent.iter()).collect();
    let mut waiting = dirs.to_vec();
    let mut visited = HashSet::new();
    while let Some(dir) = waiting.pop() {
        if !dir.canonicalize().is_ok_and(|real| visited.insert(real)) {
            continue;
        }
        for name in names_in(&dir).unwrap_or_default() {
            if file_names.contains(&*name) && dir.join(&name).is_file() {
                found.insert(dir.join(name));
            } else if dir_names.contains(&*name) {
                waiting.push(dir.join(name));
            }
        }
    }
    found
}

/// The headers that `files` test for with `__has_include`, in `dirs` or in those of `CPATH`.
pub(super) fn probed_files(script: &Script, dirs: &[PathBuf], files: &[PathBuf]) -> Vec<PathBuf> {
    let mut dirs = dirs.to_vec();
    for list in PATH_VARIABLES
        .iter()
        .filter_map(|name| script.env.get(name))
    {
        // The bundle stands for a toolkit, so it is no change that this machine has one.
        let is_toolkits = |dir: &PathBuf| dir.join("cuda_runtime.h").exists();
        dirs.extend(std::env::split_paths(&list).filter(|dir| !is_toolkits(dir)));
    }
    let read = |file: &PathBuf| Some(Arc::new(SourceText::new(file, read_text(file).ok()?)));
    let texts = Vec::from_iter(files.iter().filter(|file| file.is_file()).filter_map(read));
    let mut places = Vec::new();
    for lookup in HiddenInputs::find(&texts).lookups {
        places.extend(dirs.iter().map(|dir| dir.join(&lookup.name)));
    }
    places.iter().for_each(|place| script.watch(place));
    places.retain(|place| place.is_file());
    places
}
