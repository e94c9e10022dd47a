//! The test kernels' declarations, and what the tests share.

#![warn(missing_docs)]

pub mod beside_nvcc;
pub mod contracted;
pub mod kernels;
pub mod mirrors;
pub mod project;
pub mod seeded;

use std::path::{Path, PathBuf};

ptx_runtime::embed!();

/// Every file in a directory and below it, sorted. A directory that is missing has none.
pub fn files_below(dir: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(dir) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for entry in entries {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}
