//! Reads the files of options that nvcc takes with `--options-file`, and its tools with `@file`.

use crate::{
    error::{Error, Result},
    exec::{Script, files, words},
};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

/// The words in an option file, which Cargo then watches.
pub(super) fn read(script: &Script, path: &Path) -> Result<Vec<String>> {
    script.watch(path);
    files::refuse_utf16(path)?;
    let text = files::read_text(path)?;
    if text.starts_with('\u{feff}') {
        return Err(Error::input(format!(
            "the option file {} starts with a byte order mark, which the compiler would take \
             for a part of the first option; save it without one",
            path.display()
        )));
    }
    Ok(split(&text))
}

/// A quote that is not closed is for nvcc to report.
pub(super) fn split(text: &str) -> Vec<String> {
    let text = text.replace('\r', "");
    words::split(&text).unwrap_or_else(|| text.split_whitespace().map(String::from).collect())
}

/// Replaces each `@file` among a C++ compiler's arguments with the words in that file.
pub(crate) fn expand_option_files(script: &Script, args: Vec<OsString>) -> Result<Vec<OsString>> {
    expand(script, args, &mut Vec::new())
}

/// `open` has the files that are being read, since a file may name itself.
fn expand(script: &Script, args: Vec<OsString>, open: &mut Vec<PathBuf>) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for arg in args {
        let name = arg.to_str().and_then(|text| text.strip_prefix('@'));
        match name.map(|name| script.relative(name.as_ref())) {
            Some(path) if script.root.join(&path).is_file() && !open.contains(&path) => {
                let words = read(script, &path)?.into_iter().map(OsString::from);
                open.push(path);
                expanded.extend(expand(script, words.collect(), open)?);
                open.pop();
            }
            _ => expanded.push(arg),
        }
    }
    Ok(expanded)
}
