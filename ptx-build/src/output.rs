//! What a build leaves in `OUT_DIR`, and tells its script.

use crate::{
    CpuObject,
    bundle::Record,
    cargo::{Script, lock},
    compile::Inputs,
    error::{self, Error, ErrorKind, Result},
    plan::ModulePlan,
    tooling::RECORDS_FILE,
};
use ptx_manifest::{
    DIR_VARIABLE, Fatbin, Interface, Json, MANIFEST_FILE, Manifest, Target, readers,
};
use ptx_toolkit::{Env, Key};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

/// Linkers fail once a program's code and data pass 2 GB.
const NEAR_LINKER_LIMIT: u64 = 1_500_000_000;

/// What a build made.
#[derive(Clone, Debug)]
pub struct Output {
    modules: Vec<Module>,
}

/// One module of an [`Output`].
#[derive(Clone, Debug)]
pub struct Module {
    entry: ptx_manifest::Module,
    dir: PathBuf,
    cpu: Option<CpuObject>,
}

impl Output {
    /// The modules, in the order of their sources.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }
}

impl Module {
    /// The name that declarations use.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The images that are embedded.
    pub fn targets(&self) -> &[Target] {
        self.entry.targets()
    }

    /// Its code for the CPU, if the build asked for that.
    pub fn cpu(&self) -> Option<&CpuObject> {
        self.cpu.as_ref()
    }

    /// The file that holds its images, unless the module has no device code.
    pub fn fatbin(&self) -> Option<PathBuf> {
        self.entry
            .fatbin
            .as_ref()
            .map(|_| self.dir.join(self.entry.fatbin_file()))
    }
}

/// A module whose files are written.
#[derive(Default)]
pub(crate) struct Built {
    pub(crate) module: ptx_manifest::Module,
    pub(crate) warnings: String,
    /// The build's instances that it has.
    pub(crate) instances: BTreeSet<String>,
    pub(crate) inputs: Vec<Arc<Inputs>>,
    pub(crate) cpu: Option<CpuObject>,
}

/// A module that is ready for the manifest.
pub(crate) struct Finished<'a> {
    pub(crate) plan: &'a ModulePlan<'a>,
    pub(crate) built: Built,
    /// Its entries for `compile_commands.json`.
    pub(crate) commands: Vec<serde_json::Value>,
    /// The bundle that it is to be written to, and its entry there.
    pub(crate) record: Option<(PathBuf, Record)>,
}

impl Built {
    /// A module with nothing in it yet.
    pub(crate) fn empty(plan: &ModulePlan<'_>) -> Self {
        let module = ptx_manifest::Module {
            name: plan.name.clone(),
            stem: plan.stem(),
            ..Default::default()
        };
        Self {
            module,
            ..Self::default()
        }
    }

    /// Writes a module's files. An empty `fatbin` means that it has no code.
    pub(crate) fn store(
        script: &Script,
        plan: &ModulePlan<'_>,
        fatbin: &[u8],
        interface: &[u8],
    ) -> Result<Self> {
        let mut built = Self::empty(plan);
        let module = &mut built.module;
        write_if_changed(&script.dir().join(module.interface_file()), interface)?;
        module.interface = Some(Key::of(interface).to_string());
        if !fatbin.is_empty() {
            let unreadable = |reason| {
                ErrorKind::Compile.with(format!(
                    "the fatbin of `{}` cannot be read: {reason}",
                    plan.name
                ))
            };
            let packed = readers::fatbin::read(fatbin).map_err(unreadable)?;
            write_if_changed(&script.dir().join(module.fatbin_file()), fatbin)?;
            module.fatbin = Some(Fatbin {
                hash: Key::of(fatbin).to_string(),
                size: fatbin.len() as u64,
                targets: packed.targets(),
                min_driver: packed.min_driver(),
                ptx_version: packed.ptx_version(),
            });
        }
        Ok(built)
    }

    pub(crate) fn interface(&self, script: &Script) -> Result<Interface> {
        if self.module.interface.is_none() {
            return Ok(Interface::default());
        }
        let path = script.dir().join(self.module.interface_file());
        Interface::from_json(&error::read(&path)?).map_err(|reason| {
            ErrorKind::Io.with(format!("{} is damaged: {reason}", path.display()))
        })
    }
}

pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    let same = path
        .metadata()
        .is_ok_and(|file| file.len() == bytes.len() as u64)
        && std::fs::read(path).is_ok_and(|old| old == bytes);
    if same {
        Ok(())
    } else {
        error::write(path, bytes)
    }
}

/// A module that this script has built, with what later builds must know of it.
struct Published {
    dir: PathBuf,
    module: ptx_manifest::Module,
    source: PathBuf,
    commands: Vec<serde_json::Value>,
    record: Option<(PathBuf, Record)>,
}

/// A script may run several builds, and all go into one manifest.
static PUBLISHED: Mutex<Vec<Published>> = Mutex::new(Vec::new());

/// Refuses two modules with one name, in this run or across the script's builds.
pub(crate) fn check_names<'a>(
    script: &Script,
    plans: impl Iterator<Item = &'a ModulePlan<'a>>,
) -> Result<()> {
    let published = lock(&PUBLISHED);
    let earlier = published.iter().filter(|known| known.dir == script.dir());
    let mut sources: std::collections::HashMap<_, _> = earlier
        .map(|known| (&known.module.name, &known.source))
        .collect();
    for plan in plans {
        if let Some(other) = sources.insert(&plan.name, &plan.files[0]) {
            return Err(Error::input(format!(
                "{} and {} would both be the module `{}`; rename one, or give it a `Build` of its own with `.name(\"…\")`",
                other.display(),
                plan.files[0].display(),
                plan.name
            )));
        }
    }
    Ok(())
}

/// Adds modules to the manifest.
pub(crate) fn publish<'a>(
    script: &Script,
    modules: impl Iterator<Item = Finished<'a>>,
) -> Result<Output> {
    let (mut published, dir) = (lock(&PUBLISHED), script.dir());
    let mut output = Output {
        modules: Vec::new(),
    };
    for Finished {
        plan,
        built: Built { module, cpu, .. },
        commands,
        record,
    } in modules
    {
        output.modules.push(Module {
            entry: module.clone(),
            dir: dir.clone(),
            cpu,
        });
        published.push(Published {
            dir: dir.clone(),
            module,
            source: plan.files[0].clone(),
            commands,
            record,
        });
    }
    let ours = || published.iter().filter(|known| known.dir == dir);
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(|name| {
        Env::unwatched(name)
            .unwrap_or_default()
            .display()
            .to_string()
    });
    let manifest = Manifest {
        version: Manifest::VERSION,
        package: package.join(" "),
        modules: ours().map(|known| known.module.clone()).collect(),
    };
    if let Some(warning) = size_warning(&manifest) {
        script.warn(&warning);
    }
    let commands = serde_json::Value::from_iter(ours().flat_map(|known| known.commands.clone()));
    write_if_changed(
        &dir.join("compile_commands.json"),
        format!("{commands:#}\n").as_bytes(),
    )?;
    let mut bundles = BTreeMap::<_, Vec<_>>::new();
    for (bundle, record) in ours().filter_map(|known| known.record.as_ref()) {
        bundles
            .entry(bundle.to_string_lossy())
            .or_default()
            .push(record);
    }
    write_if_changed(
        &dir.join(RECORDS_FILE),
        &serde_json::to_vec(&bundles).unwrap_or_default(),
    )?;
    write_if_changed(&dir.join(MANIFEST_FILE), &manifest.to_json())?;
    script.instruct_path("rustc-env", &format!("{DIR_VARIABLE}="), &dir)?;
    Ok(output)
}

fn size_warning(manifest: &Manifest) -> Option<String> {
    let total: u64 = manifest
        .modules
        .iter()
        .filter_map(|module| Some(module.fatbin.as_ref()?.size))
        .sum();
    (total > NEAR_LINKER_LIMIT).then(|| {
        format!("the kernels take {} MB, and linking fails at about 2 GB; list fewer targets, or use `Compression::Size`", total / 1_000_000)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sum_of_the_modules_is_warned_of() {
        let fatbin = Fatbin {
            hash: String::new(),
            size: 800_000_000,
            targets: vec![],
            min_driver: Default::default(),
            ptx_version: None,
        };
        let module = ptx_manifest::Module {
            fatbin: Some(fatbin),
            ..Default::default()
        };
        let manifest = |count| Manifest {
            version: 1,
            package: String::new(),
            modules: vec![module.clone(); count],
        };
        assert_eq!(size_warning(&manifest(1)), None);
        assert!(size_warning(&manifest(2)).unwrap().contains("1600 MB"));
    }
}
