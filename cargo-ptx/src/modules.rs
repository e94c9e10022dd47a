//! Reads the modules that a build wrote, or those that a binary file holds.

use crate::report::Outcome;
use ptx_build::tooling;
use ptx_manifest::{
    Arch, Code, Interface, Json, MANIFEST_FILE, Manifest, Module, Target, Version, decode_text,
    readers::fatbin,
};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

const OTHER_VERSION: &str =
    "the package uses another version of ptx-build; install cargo-ptx of that version";

/// A module with the signatures of its kernels and variables.
pub(crate) struct BuiltModule {
    pub(crate) module: Module,
    /// This is empty where the signatures are not known.
    pub(crate) interface: Interface,
    /// This is empty where the module has no code.
    pub(crate) fatbin: Vec<u8>,
}

impl BuiltModule {
    /// Whether `file` defines something in it or gave it its name. `root` is the package's directory.
    pub(crate) fn is_made_from(&self, file: &Path, root: &Path) -> bool {
        let interface = &self.interface;
        let kernels = interface.kernels.iter().map(|kernel| &kernel.item);
        let launchers = interface.launchers.iter().map(|launcher| &launcher.item);
        let places = kernels
            .chain(launchers)
            .filter_map(|item| item.location.as_ref());
        let paths = BTreeSet::from_iter(places.map(|place| root.join(&place.file)));
        let real = file.canonicalize().ok();
        if paths.iter().any(|path| path.canonicalize().ok() == real) {
            return true;
        }
        // A source that only instantiates its headers' templates defines nothing itself.
        let has_same_name = |path: &PathBuf| path.file_name() == file.file_name();
        file.file_stem() == Some(self.module.name.as_ref()) && !paths.iter().any(has_same_name)
    }

    /// The images of all its parts.
    pub(crate) fn images(&self) -> Vec<fatbin::Packed<'_>> {
        let mut starts = vec![0];
        for part in &self.module.parts {
            starts.push(starts[starts.len() - 1] + part.size as usize);
        }
        let parts = starts
            .into_iter()
            .filter_map(|start| self.fatbin.get(start..));
        let fatbins = parts.filter_map(|bytes| fatbin::read(bytes).ok());
        fatbins.flat_map(|found| found.images).collect()
    }

    /// Lists the kernels of a module that came without signatures, by what its code tells.
    pub(crate) fn read_kernels(&mut self) {
        if self.module.interface.is_none()
            && let Some(contents) = self
                .images()
                .iter()
                .rev()
                .find_map(|image| image.contents().ok()?)
        {
            self.interface = tooling::interface_of(&contents);
        }
    }

    /// The image that a GPU of this compute capability would load.
    pub(crate) fn target_for(&self, gpu: Arch) -> Option<Target> {
        Target::best_for(self.module.targets().iter().copied(), gpu)
    }

    /// The oldest driver that runs it on `gpu`, or else on some GPU. PTX needs that of its toolkit.
    pub(crate) fn min_driver(&self, gpu: Option<Arch>) -> Option<Version> {
        let fatbin = self.module.fatbin.as_ref()?;
        let is_ptx = |target: &Target| target.code() == Code::Ptx;
        let loads_ptx = match gpu.and_then(|gpu| self.target_for(gpu)) {
            Some(target) => is_ptx(&target),
            None => fatbin.targets.iter().all(is_ptx),
        };
        let for_ptx = fatbin.ptx_version.filter(|_| loads_ptx);
        Some(fatbin.min_driver).max(for_ptx.map(Version::cuda_of_ptx))
    }
}

/// The modules that the manifest in `dir` lists.
pub(crate) fn in_build(dir: &Path) -> Outcome<Vec<BuiltModule>> {
    let manifest = match Manifest::from_json(&read(&dir.join(MANIFEST_FILE))?) {
        Ok(manifest) if manifest.version == Manifest::VERSION => manifest,
        _ => return Err(OTHER_VERSION.into()),
    };
    let mut modules = Vec::new();
    for module in manifest.modules {
        let interface = match module.interface {
            Some(_) => Interface::from_json(&read(&dir.join(module.interface_file()))?)?,
            None => Interface::default(),
        };
        let fatbin = match module.fatbin {
            Some(_) => read(&dir.join(module.fatbin_file()))?,
            None => Vec::new(),
        };
        modules.push(BuiltModule {
            module,
            interface,
            fatbin,
        });
    }
    Ok(modules)
}

/// One module for each fatbin in an executable, a library or any other file.
///
/// Fatbins are found by their header, which works for every executable format.
pub(crate) fn in_binary(path: &Path) -> Outcome<Vec<BuiltModule>> {
    let bytes = read(path)?;
    let mut modules = Vec::new();
    let mut position = 0;
    while let Some(distance) = find_magic(&bytes[position..]) {
        position += distance;
        match fatbin::read(&bytes[position..]) {
            Ok(found) if !found.images.is_empty() => {
                modules.push(describe_fatbin(&found, &bytes, position));
                position += found.len;
            }
            Err(error) if error == fatbin::CONCAT_REMEDY.into() => return Err(error.into()),
            // The magic number also occurs by chance, and in code that looks for it.
            _ => position += 1,
        }
    }
    if modules.is_empty() {
        return Err(format!("{} holds no CUDA code", path.display()).into());
    }
    Ok(modules)
}

fn find_magic(bytes: &[u8]) -> Option<usize> {
    bytes
        .windows(fatbin::MAGIC.len())
        .position(|window| window == fatbin::MAGIC)
}

/// A fatbin records neither a name nor signatures, so its position stands in for the name.
fn describe_fatbin(found: &fatbin::Fatbin<'_>, file: &[u8], position: usize) -> BuiltModule {
    let summary = ptx_manifest::Fatbin {
        hash: String::new(),
        size: found.len as u64,
        targets: found.targets(),
        min_driver: found
            .min_driver()
            .max(first_of_major(found).unwrap_or_default()),
        ptx_version: found.ptx_version(),
    };
    let module = Module {
        name: format!("the fatbin at {position:#x}"),
        fatbin: Some(summary),
        ..Module::default()
    };
    BuiltModule {
        module,
        interface: Interface::default(),
        fatbin: file[position..][..found.len].to_vec(),
    }
}

/// Machine code needs a driver of its toolkit's major version, which a note in the cubin names.
fn first_of_major(found: &fatbin::Fatbin<'_>) -> Option<Version> {
    let mut images = found.images.iter();
    let cubin = images.find(|image| image.target.code() == Code::Machine)?;
    let cubin = cubin.unpack().ok()??;
    let text = decode_text(&cubin);
    let (_, release) = text.split_once("Cuda compilation tools, release ")?;
    Some(Version::new(release.split_once('.')?.0.parse().ok()?, 0))
}

fn read(path: &Path) -> Outcome<Vec<u8>> {
    std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}
