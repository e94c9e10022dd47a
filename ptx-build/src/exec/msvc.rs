//! Turns what cl.exe prints into what GCC would have, so that every later step reads one form.
//!
//! cl.exe names a header by its absolute path, in the local code page and not always in its own
//! case, and marks no header as the system's.

use super::{
    cargo::Script,
    files::{is_same_name, plain_path},
    search_path::SearchPath,
};
use crate::{
    cpp::{LIBRARY_FLAG, with_markers_renamed},
    error::{Error, Result},
};
use ptx_toolkit::CodePage;
use std::{
    fs,
    path::{Path, PathBuf},
};

const CODE_PAGES: [CodePage; 2] = [CodePage::Ansi, CodePage::Oem];

/// The preprocessor's output with GCC's line markers: in UTF-8, and relative inside the package.
pub(crate) fn with_gnu_markers(
    script: &Script,
    search: &SearchPath,
    output: &[u8],
) -> Result<Vec<u8>> {
    let root = plain_path(&script.root);
    with_markers_renamed(output, |printed| {
        let Some(file) = find_file(&script.root, printed)? else {
            // `#line` can name anything.
            return Ok([b"\"", printed, b"\""].concat());
        };
        let file = plain_path(&file);
        let flag = if search.is_users(&file) {
            ""
        } else {
            LIBRARY_FLAG
        };
        let name = match file.strip_prefix(&root) {
            Ok(inside) if !script.is_generated(inside) => inside,
            _ => &file,
        };
        let name = name.to_string_lossy().replace('\\', "/");
        Ok(format!("\"{name}\"{flag}").into_bytes())
    })
}

/// The messages without the source's name, which cl.exe prints even if it has nothing to say.
pub(crate) fn without_source_name(log: &str) -> String {
    let mut lines = Vec::from_iter(log.lines());
    // No file's name has a colon, and the first line of every message has one.
    if let Some(name) = lines.iter().position(|line| !line.contains(':')) {
        lines.remove(name);
    }
    lines.join("\n")
}

/// The file whose name cl.exe printed as these bytes, unless the name is made up.
fn find_file(root: &Path, printed: &[u8]) -> Result<Option<PathBuf>> {
    // A backslash can be the second byte of a character, so the escapes are undone last.
    let as_path = |text: &str| PathBuf::from(text.replace(r"\\", r"\"));
    let as_utf8 = str::from_utf8(printed).map(as_path).ok();
    let in_code_pages = CODE_PAGES.map(|page| as_path(&page.decode(printed)));
    let exact = as_utf8.iter().chain(&in_code_pages);
    if let Some(file) = exact
        .map(|path| root.join(path))
        .find(|path| path.is_file())
    {
        return Ok(Some(file));
    }

    let mut files = Vec::new();
    for (page, path) in CODE_PAGES.into_iter().zip(&in_code_pages) {
        files.extend(files_narrowed_to(&root.join(path), page));
    }
    files.sort();
    files.dedup();
    let is_intact = as_utf8.is_some() && !printed.contains(&b'?');
    if files.len() == 1 || (files.is_empty() && is_intact) {
        return Ok(files.pop());
    }
    Err(Error::input(format!(
        "cl.exe read a file that it calls {}, and it is not clear which that is, so an edit to it \
         would go unnoticed; have cl.exe write UTF-8 with `.flag(\"-Xcompiler=/utf-8\")`, \
         or give the folder a name in ASCII",
        in_code_pages[0].display()
    )))
}

/// The files whose paths become `narrowed` in a code page that lacks some of their characters.
fn files_narrowed_to(narrowed: &Path, page: CodePage) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::new()];
    for part in narrowed {
        let mut longer = Vec::new();
        for dir in paths {
            if dir.join(part).exists() {
                longer.push(dir.join(part));
                continue;
            }
            for entry in fs::read_dir(&dir).into_iter().flatten().flatten() {
                let name = page.narrow(&entry.file_name().to_string_lossy());
                if is_same_name(&name, &part.to_string_lossy()) {
                    longer.push(entry.path());
                }
            }
        }
        paths = longer;
    }
    paths.retain(|path| path.is_file());
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_name_of_the_source_is_dropped() {
        let warning = "cl : Command line warning D9002 : ignoring unknown option '-x'";
        assert_eq!(super::without_source_name("k.cu\n"), "");
        assert_eq!(
            super::without_source_name(&format!("{warning}\nk.cu\nk.cu(1): error: x\n  y\n")),
            format!("{warning}\nk.cu(1): error: x\n  y")
        );
    }
}
