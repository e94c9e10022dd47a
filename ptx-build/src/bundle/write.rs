//! Writes bundles.
//!
//! A build script may write only to `OUT_DIR`, so it leaves its records there, and `cargo ptx
//! vendor` copies them and the modules' files into the package.

use super::{
    format::{Code, FORMAT, File, INDEX_FILE, Index, Record},
    load::load_index,
    provenance::Provenance,
};
use crate::{
    artifact::Artifact,
    error::{Error, ErrorKind, Result},
    exec::{Script, files},
    plan::ModulePlan,
};
use ptx_manifest::Json;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

/// The file in which a script lists the records of each bundle.
const HANDOVER_FILE: &str = "vendor.json";

/// A module that is to go into a bundle.
pub(crate) struct NewRecord {
    bundle_dir: String,
    record: Record,
}

impl NewRecord {
    pub(crate) fn new(
        script: &Script,
        bundle_dir: &Path,
        plan: &ModulePlan<'_>,
        artifact: &Artifact,
    ) -> Result<Self> {
        let module = &artifact.entry;
        let file = |name: String, hash: &str| File {
            size: files::size(&script.dir().join(&name)),
            name,
            hash: hash.into(),
        };
        let code = module.fatbin.as_ref().map(|fatbin| Code {
            targets: fatbin.targets.clone(),
            min_driver: fatbin.min_driver,
            fatbin: file(module.fatbin_file(), &fatbin.hash),
            parts: module.parts.clone(),
            ptx_text: (module.ptx_text.as_ref()).map(|hash| file(module.ptx_text_file(), hash)),
        });
        let interface_hash = module.interface.as_deref().unwrap_or_default();
        let record = Record {
            name: module.name.clone(),
            made_from: Provenance::of(script, plan, artifact)?,
            toolkit: module.toolkit,
            char_sign: artifact.char_sign,
            instances: artifact.instances.clone(),
            read_for: module.read_for.clone(),
            targets: module.targets().to_vec(),
            signatures: file(module.interface_file(), interface_hash),
            // Host code must be compiled for each target, and needs the toolkit's runtime anyway.
            code: Vec::from_iter(code.filter(|_| artifact.host.is_none())),
        };
        Ok(Self {
            bundle_dir: script.relative(bundle_dir).display().to_string(),
            record,
        })
    }
}

/// Leaves the records in `dir` for [`write_bundles`].
pub(crate) fn hand_over<'a>(
    dir: &Path,
    records: impl Iterator<Item = &'a NewRecord>,
) -> Result<()> {
    let mut bundles: BTreeMap<String, Vec<Record>> = BTreeMap::new();
    for NewRecord { bundle_dir, record } in records {
        let records = bundles.entry(bundle_dir.clone()).or_default();
        records.push(record.clone());
    }
    files::write_json(&dir.join(HANDOVER_FILE), &bundles)
}

/// A bundle that was written.
pub struct Vendored {
    /// Its directory.
    pub dir: PathBuf,
    /// How many modules it has.
    pub modules: usize,
    /// Its size.
    pub bytes: u64,
}

/// How bundles are written.
#[derive(Clone, Copy, Default)]
pub struct BundleOptions {
    /// Whether the code is left out.
    pub signatures_only: bool,
    /// Whether inputs may lie outside the package.
    pub allow_outside: bool,
}

/// Copies what a script recorded in `built` into the bundles of the package in `root`.
///
/// # Errors
///
/// Fails if a file cannot be read or written, or if an input lies outside the package and `options`
/// does not allow that.
pub fn write_bundles(built: &Path, root: &Path, options: BundleOptions) -> Result<Vec<Vendored>> {
    let path = built.join(HANDOVER_FILE);
    let bundles =
        BTreeMap::<String, Vec<Record>>::from_json(&files::read(&path)?).map_err(|_| {
            Error::input(
                "the package uses another version of ptx-build; install cargo-ptx of that version",
            )
        })?;
    if !options.allow_outside {
        refuse_inputs_outside(bundles.values().flatten())?;
    }
    let mut written = Vec::new();
    for (dir, mut modules) in bundles {
        if options.signatures_only {
            modules.iter_mut().for_each(|record| record.code.clear());
        }
        let index = Index {
            format: FORMAT,
            modules,
        };
        written.push(write_bundle(built, root.join(dir), &index)?);
    }
    Ok(written)
}

fn write_bundle(built: &Path, dir: PathBuf, index: &Index) -> Result<Vendored> {
    files::create_dir(&dir)?;
    let old_index = load_index(&dir).ok().flatten();
    let mut bytes = 0;
    for File { name, .. } in index.files() {
        let destination = dir.join(name);
        bytes +=
            fs::copy(built.join(name), &destination).map_err(Error::io("write", &destination))?;
    }
    let index_path = dir.join(INDEX_FILE);
    files::write_json(&index_path, index)?;
    bytes += files::size(&index_path);

    // Only the files that the old bundle listed are removed, since the directory may hold others.
    // That comes last, so that a failure above loses none.
    for old in old_index.iter().flat_map(Index::files) {
        if index.files().all(|new| new.name != old.name) {
            let _ = fs::remove_file(dir.join(&old.name));
        }
    }
    Ok(Vendored {
        dir,
        modules: index.modules.len(),
        bytes,
    })
}

/// Refuses inputs that the package's users will not have.
fn refuse_inputs_outside<'a>(records: impl Iterator<Item = &'a Record>) -> Result<()> {
    let inputs = records.flat_map(|record| record.made_from.files.keys().map(Path::new));
    let outside =
        BTreeSet::from_iter(inputs.filter(|path| path.is_absolute() || path.starts_with("..")));
    let Some(first) = outside.first() else {
        return Ok(());
    };
    let others = match outside.len() - 1 {
        0 => " lies".to_owned(),
        count => format!(" and {count} more files lie"),
    };
    let is_cutlass = |path: &&Path| path.iter().any(|name| name == "cutlass" || name == "cute");
    let remedy = if outside.iter().any(is_cutlass) {
        "Name CUTLASS with `Build::cutlass` in place of `include`, so that only its version is \
         recorded"
    } else {
        "Move them into the package, name them with `include_dep` or `include_git`"
    };
    Err(ErrorKind::Bundle.with(format!(
        "{}{others} outside the package, so the bundle would not match once it is published.\n\
         {remedy}, or pass --allow-outside if the package is only built in this place.",
        first.display()
    )))
}
