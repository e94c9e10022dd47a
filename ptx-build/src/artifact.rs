//! A finished module, whichever back end or bundle it came from.

use crate::{
    cuda::HostObjects,
    error::{ErrorKind, Result},
    exec::{Inputs, Script, files},
    output::CpuObject,
    plan::{CharSign, ModulePlan},
};
use ptx_manifest::{Fatbin, Interface, Json, readers};
use ptx_toolkit::Key;
use std::{collections::BTreeSet, sync::Arc};

/// A module whose files are written to `OUT_DIR`.
#[derive(Clone, Default)]
pub(crate) struct Artifact {
    /// Its entry in the manifest.
    pub(crate) entry: ptx_manifest::Module,
    /// One message each. Several targets may give the same.
    pub(crate) warnings: Vec<String>,
    /// Those of the build's template instances that it has.
    pub(crate) instances: BTreeSet<String>,
    /// What each run of the preprocessor read.
    pub(crate) inputs: Vec<Arc<Inputs>>,
    /// The sign that its CUDA C++ was compiled with.
    pub(crate) char_sign: Option<CharSign>,
    pub(crate) cpu: Option<CpuObject>,
    pub(crate) host: Option<HostObjects>,
}

/// What goes into a module's files.
pub(crate) struct Contents<'a> {
    /// Empty if the module has no code.
    pub(crate) fatbin: &'a [u8],
    /// Its [`Interface`] as JSON.
    pub(crate) interface: &'a [u8],
}

impl Artifact {
    /// A module with nothing in it yet.
    pub(crate) fn empty(plan: &ModulePlan<'_>) -> Self {
        let entry = ptx_manifest::Module {
            name: plan.name.clone(),
            stem: plan.stem(),
            ..Default::default()
        };
        Self {
            entry,
            ..Self::default()
        }
    }

    /// Writes a module's files.
    pub(crate) fn write(
        script: &Script,
        plan: &ModulePlan<'_>,
        contents: Contents<'_>,
    ) -> Result<Self> {
        let Contents { fatbin, interface } = contents;
        let mut artifact = Self::empty(plan);
        let entry = &mut artifact.entry;
        entry.interface = Some(Key::of(interface).to_string());
        files::write_if_changed(&script.dir().join(entry.interface_file()), interface)?;
        if fatbin.is_empty() {
            return Ok(artifact);
        }

        let images = readers::fatbin::read(fatbin).map_err(|reason| {
            let name = &plan.name;
            ErrorKind::Compile.with(format!("the fatbin of `{name}` cannot be read: {reason}"))
        })?;
        files::write_if_changed(&script.dir().join(entry.fatbin_file()), fatbin)?;
        entry.fatbin = Some(Fatbin {
            hash: Key::of(fatbin).to_string(),
            size: fatbin.len() as u64,
            targets: images.targets(),
            min_driver: images.min_driver(),
            ptx_version: images.ptx_version(),
        });
        Ok(artifact)
    }

    /// Writes its PTX text, if it has any.
    pub(crate) fn add_ptx_text(&mut self, script: &Script, text: Option<&str>) -> Result<()> {
        let Some(text) = text else { return Ok(()) };
        self.entry.ptx_text = Some(Key::of(text).to_string());
        files::write_if_changed(&script.dir().join(self.entry.ptx_text_file()), text)
    }

    /// Reads its signatures back. Most builds never need them, so they are not kept in memory.
    pub(crate) fn interface(&self, script: &Script) -> Result<Interface> {
        if self.entry.interface.is_none() {
            return Ok(Interface::default());
        }
        let path = script.dir().join(self.entry.interface_file());
        Interface::from_json(&files::read(&path)?).map_err(|reason| {
            ErrorKind::Io.with(format!("{} is damaged: {reason}", path.display()))
        })
    }
}
