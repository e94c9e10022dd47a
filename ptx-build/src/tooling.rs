//! What `cargo ptx` needs beyond the public API. It changes without notice.

use crate::{
    Arch, Build, Error, ErrorKind, Output,
    bundle::{INDEX_FILE, Index, Record, TASK_VARIABLE},
    cargo::Script,
    error::{self, Result},
    run,
    toolkit::Toolkit,
};
use ptx_manifest::Version;
use ptx_toolkit::{Cache, Found};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// The file in which a script that was told to `write` lists each bundle's modules.
pub(crate) const RECORDS_FILE: &str = "vendor.json";

/// The variable that tells a package's script `write` or `check`, followed by the package's name.
pub const VENDOR_VARIABLE: &str = TASK_VARIABLE;

/// Compiles into `dir`, and says nothing to Cargo.
pub fn compile_in(build: &Build, dir: &Path) -> Result<Output> {
    run::build(&Script::new(dir)?, &[&build.config])
}

/// The toolkit that a build would use.
pub struct ToolkitReport {
    /// Its nvcc.
    pub nvcc: Found,
    /// Its version.
    pub version: Version,
    /// Its plain targets.
    pub archs: Vec<Arch>,
    /// The C++ compiler that it would run, or why it cannot.
    pub host_compiler: Result<PathBuf>,
}

/// Finds the toolkit and asks it about itself, with `dir` for scratch files.
pub fn find_toolkit(dir: &Path) -> Result<ToolkitReport> {
    let (script, cache, config) = (Script::new(dir)?, Cache::default(), Default::default());
    let toolkit = Toolkit::load(&script, &cache, &config)?;
    let newest = toolkit
        .archs
        .last()
        .copied()
        .ok_or_else(|| ErrorKind::Toolkit.with("nvcc lists no target"))?;
    let host_compiler = toolkit
        .recipe(newest)
        .map(|recipe| recipe.preprocess.program.clone());
    Ok(ToolkitReport {
        nvcc: toolkit.nvcc,
        version: toolkit.version,
        archs: toolkit.archs,
        host_compiler,
    })
}

/// A bundle that was written.
pub struct Vendored {
    /// Its folder.
    pub dir: PathBuf,
    /// How many modules it has.
    pub modules: usize,
    /// Its size.
    pub bytes: u64,
    /// The inputs that lie outside the package, which its users will not have.
    pub outside: Vec<String>,
}

/// Copies what a script recorded in `built` into the bundles of the package in `root`.
pub fn write_bundles(built: &Path, root: &Path, signatures_only: bool) -> Result<Vec<Vendored>> {
    let path = built.join(RECORDS_FILE);
    let bundles: BTreeMap<PathBuf, Vec<Record>> = serde_json::from_slice(&error::read(&path)?)
        .map_err(|error| Error::input(format!("{} is damaged: {error}", path.display())))?;
    bundles
        .into_iter()
        .map(|(dir, records)| write_bundle(built, root.join(dir), records, signatures_only))
        .collect()
}

fn write_bundle(
    built: &Path,
    dir: PathBuf,
    mut records: Vec<Record>,
    signatures_only: bool,
) -> Result<Vendored> {
    records
        .iter_mut()
        .for_each(|record| record.signatures_only = signatures_only);
    let files_of = |record: &Record| {
        let has_code = record.module.fatbin.is_some() && !record.signatures_only;
        [record.module.interface_file()]
            .into_iter()
            .chain(has_code.then(|| record.module.fatbin_file()))
    };
    std::fs::create_dir_all(&dir).map_err(Error::io("create", &dir))?;
    let (old, files) = (
        Index::load(&dir).ok().flatten(),
        Vec::from_iter(records.iter().flat_map(files_of)),
    );
    let mut bytes = 0;
    for name in &files {
        bytes += std::fs::copy(built.join(name), dir.join(name))
            .map_err(Error::io("write", &dir.join(name)))?;
    }
    let is_outside = |path: &&String| Path::new(path).is_absolute() || path.starts_with("../");
    let outside = std::collections::BTreeSet::from_iter(
        records
            .iter()
            .flat_map(|record| record.inputs.keys())
            .filter(is_outside)
            .cloned(),
    );
    let (modules, index) = (
        records.len(),
        serde_json::to_string_pretty(&Index::new(records)).unwrap_or_default() + "\n",
    );
    error::write(&dir.join(INDEX_FILE), &index)?;
    // Only files that the old bundle listed are removed; the folder may hold others.
    for name in old
        .iter()
        .flat_map(|old| &old.modules)
        .flat_map(files_of)
        .filter(|name| !files.contains(name))
    {
        let _ = std::fs::remove_file(dir.join(name));
    }
    Ok(Vendored {
        dir,
        modules,
        bytes: bytes + index.len() as u64,
        outside: outside.into_iter().collect(),
    })
}
