//! The test kernels' declarations, and what the tests share.

#![warn(missing_docs)]

pub mod kernels;
pub mod mirrors;
pub mod project;
pub mod random;

ptx_runtime::embed!();

/// Every file in a folder and below it, sorted.
pub fn files_below(dir: &std::path::Path) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(dir)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| {
            if path.is_dir() {
                files_below(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    files.sort();
    files
}
