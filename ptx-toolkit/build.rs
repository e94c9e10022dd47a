//! Hashes the code whose results are cached, so that any change to it misses the cache.
//!
//! The version number is not enough: it stays the same for those who depend on a Git revision or
//! on a path. In a registry the other crates do not lie beside this one, and there it is enough.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::Path,
};

/// The crates that use the cache, with those that they build on. Of the runtime only `rtc` does.
const SOURCES: [&str; 5] = [
    "src",
    "../ptx-manifest/src",
    "../ptx-build/src",
    "../ptx-build/include",
    "../ptx-runtime/src/rtc",
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for dir in SOURCES.iter().filter(|dir| Path::new(dir).is_dir()) {
        println!("cargo::rerun-if-changed={dir}");
        add(dir.as_ref(), &mut hasher)?;
    }
    println!("cargo::rustc-env=PTX_REVISION={:016x}", hasher.finish());
    Ok(())
}

/// Adds a file, or all that is below a directory.
fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    path.hash(hasher);
    if !path.is_dir() {
        // An editor may leave a link that leads nowhere, which is no source.
        fs::read(path).ok().hash(hasher);
        return Ok(());
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| add(path, hasher))
}
