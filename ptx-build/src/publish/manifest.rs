//! The files that list every module of the script: above all the manifest, which the macros read.

use super::clangd::{self, CompileCommand};
use crate::{
    bundle::{self, NewRecord},
    error::{Error, Result},
    exec::{Script, files, lock},
    plan::ModulePlan,
};
use ptx_manifest::{DIR_VARIABLE, Json, MANIFEST_FILE, Manifest};
use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Mutex,
};

/// Linkers fail once a program's code and data pass 2 GB.
const NEAR_LINKER_LIMIT: u64 = 1_500_000_000;

/// A module that this script has built.
pub(super) struct Published {
    pub(super) entry: ptx_manifest::Module,
    pub(super) source: PathBuf,
    pub(super) compile_commands: Vec<CompileCommand>,
    pub(super) records: Vec<NewRecord>,
}

/// The modules in each output directory. A script may call `compile` several times, and all its
/// modules go into one manifest.
static PUBLISHED: Mutex<BTreeMap<PathBuf, Vec<Published>>> = Mutex::new(BTreeMap::new());

/// Refuses two modules with one name, among these or the script's earlier ones.
pub(crate) fn refuse_duplicate_names<'a>(
    script: &Script,
    plans: impl Iterator<Item = &'a ModulePlan<'a>>,
) -> Result<()> {
    let published = lock(&PUBLISHED);
    let mut sources: HashMap<&str, &Path> = HashMap::new();
    for earlier in published.get(&script.dir()).into_iter().flatten() {
        sources.insert(&earlier.entry.name, &earlier.source);
    }
    for plan in plans {
        if let Some(other) = sources.insert(&plan.name, plan.file()) {
            return Err(Error::input(format!(
                "{} and {} would both be the module `{}`; \
                 rename one, or give it a `Build` of its own with `.name(\"…\")`",
                other.display(),
                plan.file().display(),
                plan.name
            )));
        }
    }
    Ok(())
}

/// Adds modules to those that the script has published, and writes the lists anew.
pub(super) fn add(script: &Script, new_modules: Vec<Published>) -> Result<()> {
    let dir = script.dir();
    let mut published = lock(&PUBLISHED);
    let modules = published.entry(dir.clone()).or_default();
    modules.extend(new_modules);

    let commands = modules.iter().flat_map(|module| &module.compile_commands);
    files::write_json(&dir.join(clangd::FILE), &Vec::from_iter(commands.cloned()))?;
    let records = modules.iter().flat_map(|module| &module.records);
    bundle::hand_over(&dir, records)?;

    let manifest = Manifest {
        version: Manifest::VERSION,
        package: Script::package(),
        modules: modules.iter().map(|module| module.entry.clone()).collect(),
    };
    if let Some(warning) = size_warning(&manifest) {
        script.warn(&warning);
    }
    files::write_if_changed(&dir.join(MANIFEST_FILE), manifest.to_json())?;
    script.instruct_path("rustc-env", &format!("{DIR_VARIABLE}="), &dir)
}

fn size_warning(manifest: &Manifest) -> Option<String> {
    let fatbins = manifest
        .modules
        .iter()
        .filter_map(|module| module.fatbin.as_ref());
    let total: u64 = fatbins.map(|fatbin| fatbin.size).sum();
    (total > NEAR_LINKER_LIMIT).then(|| {
        format!(
            "the kernels take {} MB, and linking fails at about 2 GB; \
             list fewer targets, or use `Compression::Size`",
            total / 1_000_000
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sum_of_the_modules_is_warned_of() {
        let fatbin = ptx_manifest::Fatbin {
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
