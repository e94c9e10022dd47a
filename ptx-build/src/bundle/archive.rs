//! Packs a bundle into a tar file, and unpacks it.
//!
//! It is not compressed. Fatbins are that already, and a build script is not optimised.

use super::format::{File, INDEX_FILE, Index};
use crate::{
    error::{Error, Result},
    exec::files,
};
use ptx_manifest::json;
use ptx_toolkit::TempDir;
use std::{collections::BTreeSet, fs, io, path::Path};

/// Writes an archive into `dir`, with the files that `index` lists from `built`.
pub(super) fn pack(built: &Path, index: &Index, dir: &Path, name: &str) -> Result<File> {
    let staging = TempDir::new_in(dir).map_err(Error::io("write to", dir))?;
    let draft = staging.path().join("draft");
    let write = || {
        let mut archive = tar::Builder::new(fs::File::create(&draft)?);
        // With no dates and no owners, the same code gives the same archive.
        let mut append = |name: &str, size: u64, contents: &mut dyn io::Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(0o644);
            archive.append_data(&mut header, name, contents)
        };
        let text = json::to_indented(index);
        append(INDEX_FILE, text.len() as u64, &mut text.as_bytes())?;
        for name in BTreeSet::from_iter(index.files().map(|file| &file.name)) {
            let path = built.join(name);
            append(name, files::size(&path), &mut fs::File::open(&path)?)?;
        }
        archive.finish()
    };
    write().map_err(Error::io("write an archive to", dir))?;
    let mut file = File::at(&draft)?;
    file.name = format!("{name}-{:.16}.tar", file.hash);
    fs::rename(draft, dir.join(&file.name)).map_err(Error::io("write to", dir))?;
    Ok(file)
}

/// Gives `visit` the name and contents of each entry. Fails at one that is no file of a bundle.
#[cfg(feature = "download")]
pub(super) fn read(
    path: &Path,
    mut visit: impl FnMut(&str, &mut dyn io::Read) -> io::Result<()>,
) -> io::Result<()> {
    for entry in tar::Archive::new(fs::File::open(path)?).entries_with_seek()? {
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        // A link could lead elsewhere too, and a sparse file could fill the disk.
        if !entry.header().entry_type().is_file() || !super::load::is_plain_name(&name) {
            return Err(io::Error::other(format!(
                "its entry {name:?} is not a plain file in its directory"
            )));
        }
        visit(&name, &mut entry)?;
    }
    Ok(())
}
