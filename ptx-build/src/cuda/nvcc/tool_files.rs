//! The files that NVIDIA's tools read besides our input: option files and libraries.

use super::step::Step;
use crate::{exec::Script, plan::OPTIONS_FILE};
use std::{
    fs,
    path::{Path, PathBuf},
};

const LIBRARY_DIR: [&str; 2] = ["--library-path", "-L"];
const LIBRARY: [&str; 2] = ["--library", "-l"];
/// Gives the front end a library of intermediate code in place of libdevice.
const BITCODE_LIBRARY: [&str; 1] = ["-nvvmir-library"];
/// Gives the front end and the assembler a file of tuned settings.
const CONTROLS: [&str; 2] = ["--apply-controls", "-apply-controls"];

/// Makes the paths in a step's options absolute. nvcc would run the tool in the package, and we
/// run it in a directory of its own.
pub(super) fn anchor_paths(script: &Script, step: &mut Step) {
    for options in [&OPTIONS_FILE[..], &LIBRARY_DIR, &BITCODE_LIBRARY, &CONTROLS] {
        for (index, value_start) in values(&step.args, options) {
            let (option, list) = step.args[index].split_at(value_start);
            let paths = list.split(',').map(|path| script.root.join(path));
            let paths = Vec::from_iter(paths.map(|path| path.display().to_string()));
            step.args[index] = format!("{option}{}", paths.join(","));
        }
    }
}

/// Rewrites the options by which nvcc names libraries on Windows, `/LIBPATH:dir` and `name.lib`.
pub(super) fn use_portable_library_options(link: &mut Step) {
    for word in &mut link.args {
        if let Some(dir) = word.strip_prefix("/LIBPATH:") {
            *word = format!("-L{dir}");
        } else if let Some(name) = word.strip_suffix(".lib")
            && !name.contains(['/', '\\'])
            && !name.starts_with('-')
        {
            *word = format!("-l{name}");
        }
    }
}

/// The intermediate code that the front end links in.
pub(super) fn bitcode_libraries(front_end: &Step, libdevice_dir: Option<&str>) -> Vec<PathBuf> {
    let entries = libdevice_dir.into_iter().flat_map(fs::read_dir).flatten();
    let mut libraries = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    libraries.sort();
    libraries.extend(listed(&front_end.args, &BITCODE_LIBRARY).map(PathBuf::from));
    libraries
}

/// Each place where the linker may look for one of its libraries.
pub(super) fn library_candidates(link: &Step) -> Vec<PathBuf> {
    let mut candidates = Vec::new();
    for name in listed(&link.args, &LIBRARY) {
        let file = if cfg!(windows) {
            format!("{name}.lib")
        } else {
            format!("lib{name}.a")
        };
        candidates.extend(listed(&link.args, &LIBRARY_DIR).map(|dir| Path::new(dir).join(&file)));
    }
    candidates
}

/// The items of the lists that follow any of these options.
fn listed<'a>(args: &'a [String], options: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
    let values = values(args, options).into_iter();
    values.flat_map(|(index, value_start)| args[index][value_start..].split(','))
}

/// For each value of these options, the index of its word and its offset in that.
fn values(args: &[String], options: &[&str]) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    for (index, word) in args.iter().enumerate() {
        for option in options {
            // Only an option of one letter takes its value with nothing between.
            let is_one_letter = option.len() == "-L".len();
            match word.strip_prefix(option) {
                Some("") if index + 1 < args.len() => found.push((index + 1, 0)),
                Some(rest) if rest.starts_with('=') => found.push((index, option.len() + 1)),
                Some(rest) if is_one_letter && !rest.is_empty() => {
                    found.push((index, option.len()))
                }
                _ => {}
            }
        }
    }
    found
}
