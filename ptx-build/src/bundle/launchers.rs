//! Puts a module's host code into a bundle, and takes it out again.

use super::{
    format::{File, Host, Record},
    load::load_file,
};
use crate::{
    artifact::{Artifact, HostObjects},
    cuda::{Linkage, adopt_object},
    error::Result,
    exec::{Script, files},
};
use ptx_manifest::HostCode;
use ptx_toolkit::Key;
use std::path::{Path, PathBuf};

impl Host {
    /// The record of objects that were just compiled, if they can serve other machines.
    pub(super) fn of(
        script: &Script,
        module: &HostObjects,
        linkage: &Linkage,
    ) -> Result<Option<Self>> {
        let Some(needs) = module.needs.clone() else {
            return Ok(None);
        };
        // Git is often told to ignore `*.o`, and Cargo would then leave those out of the package.
        let write = |stem: &Path, bytes: &[u8]| {
            let path = script.dir().join(stem).with_extension("elf");
            files::write_if_changed(&path, bytes)?;
            File::at(&path)
        };
        // Modules have the small objects in common, so their hashes name them.
        let write_shared =
            |bytes: &[u8]| write(format!("shared_{:.8}", Key::of(bytes)).as_ref(), bytes);
        let objects = module
            .paths
            .iter()
            .map(|path| write(path, &files::read(path)?));
        let runtime = (!linkage.is_shared).then(|| File {
            name: linkage.name_of_copy(),
            size: files::size(&linkage.runtime),
            hash: linkage.hash.to_string(),
        });
        Ok(Some(Self {
            prefix: module.code.prefix.clone(),
            has_state: module.code.has_state,
            has_initialiser: module.has_initialiser,
            needs,
            objects: objects.collect::<Result<_>>()?,
            forwarder: write_shared(&module.forwarder)?,
            request_to_lld: write_shared(&module.request_to_lld)?,
            runtime,
        }))
    }

    /// Gives an artifact the objects of the bundle in `dir`.
    pub(super) fn add_to(
        &self,
        script: &Script,
        dir: &Path,
        artifact: &mut Artifact,
    ) -> Result<()> {
        // Two versions of a package may have one bundle, and must not share symbols in a program.
        let key =
            Key::for_purpose("bundled host symbols").add_all([&Script::package(), &self.prefix]);
        let code = HostCode {
            prefix: format!("ptx_{:.16}", key.finish()),
            has_state: self.has_state,
        };
        let interface = artifact.interface(script)?;
        let mut module = HostObjects {
            name: artifact.entry.name.clone(),
            code: code.clone(),
            kernels: interface
                .kernels
                .into_iter()
                .map(|kernel| kernel.item.symbol)
                .collect(),
            has_initialiser: self.has_initialiser,
            forwarder: load_file(dir, &self.forwarder)?,
            request_to_lld: load_file(dir, &self.request_to_lld)?,
            needs: Some(self.needs.clone()),
            ..HostObjects::default()
        };
        for item in interface
            .launchers
            .into_iter()
            .map(|launcher| launcher.item)
        {
            let place = item.location.map(|location| location.to_string());
            module
                .launchers
                .push((item.name, place.unwrap_or_default()));
        }
        for (position, file) in self.objects.iter().enumerate() {
            let path = script
                .dir()
                .join(format!("{}-host{position}.o", artifact.entry.stem));
            adopt_object(&mut module, &load_file(dir, file)?, &self.prefix, path)?;
        }
        artifact.entry.host = Some(code);
        artifact.host = Some(module);
        Ok(())
    }
}

/// Copies a record's CUDA runtime out of the bundle in `dir`, if it has one.
pub(super) fn extract_runtime(
    script: &Script,
    dir: &Path,
    record: &Record,
) -> Result<Option<PathBuf>> {
    let Some(file) = record.host.as_ref().and_then(|host| host.runtime.as_ref()) else {
        return Ok(None);
    };
    let path = script.dir().join(&file.name);
    files::write_if_changed(&path, load_file(dir, file)?)?;
    Ok(Some(path))
}
