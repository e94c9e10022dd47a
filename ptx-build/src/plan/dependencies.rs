//! Headers that packages hand to their dependents, through the metadata of Cargo's `links`.
//!
//! A script that prints `cargo:KEY=…` sets `DEP_<LINKS>_<KEY>` for its direct dependents alone. So
//! each package also passes on the directories that it got, under the names of their owners.

use crate::{
    error::{Error, Result},
    exec::{Script, lock},
};
use ptx_manifest::join;
use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    sync::Mutex,
};

/// How the variables end that may name a package's headers. The first that is set counts.
const KEY_ENDINGS: [&str; 3] = ["_INCLUDE", "_ROOT", ""];

/// The start of the key that passes on another package's directories. Its name follows.
const PASSED_ON: &str = "INCLUDE_OF_";

/// A system's or a toolkit's directory has one of these. It is no package's to pass on.
const SYSTEM_HEADERS: [&str; 2] = ["stdlib.h", "cuda_runtime.h"];

/// A package that has headers.
pub(super) struct Dependency {
    /// Its `links` value, as Cargo spells that in a variable.
    pub(super) name: String,
    pub(super) dirs: Vec<PathBuf>,
}

impl Dependency {
    /// The direct dependency with this `links` value.
    pub(super) fn find(links: &str) -> Result<Self> {
        let name = links.trim().to_uppercase().replace('-', "_");
        let mut variables = metadata();
        let (key, value) = KEY_ENDINGS
            .iter()
            .find_map(|ending| variables.remove_entry(&format!("{name}{ending}")))
            .ok_or_else(|| no_such_dependency(links, &name))?;
        let mut dirs = dirs_in(&value);
        if dirs.is_empty() {
            return Err(Error::input(format!(
                "`include_dep({links:?})` finds DEP_{key}={value}, which is not the absolute path \
                 of a directory; correct that package's build script"
            )));
        }
        // A root is often where a library was installed.
        if key.ends_with("_ROOT") && dirs[0].join("include").is_dir() {
            dirs.insert(0, dirs[0].join("include"));
        }
        Ok(Self { name, dirs })
    }

    /// The other packages that these direct dependencies pass on, in the order of their names.
    pub(super) fn passed_on_by(direct: &[Self]) -> Vec<Self> {
        let is_direct = |name: &str| direct.iter().any(|dependency| dependency.name == name);
        let mut indirect = BTreeMap::new();
        for (key, value) in metadata() {
            if let Some((giver, name)) = key.split_once(&format!("_{PASSED_ON}"))
                && is_direct(giver)
                && !is_direct(name)
            {
                indirect.insert(name.to_owned(), dirs_in(&value));
            }
        }
        Vec::from_iter(indirect.into_iter().map(|(name, dirs)| Self { name, dirs }))
    }

    /// Gives its directories to the dependents of this package.
    pub(super) fn pass_on(&self, script: &Script) -> Result<()> {
        instruct_dirs(script, &format!("{PASSED_ON}{}", self.name), &self.dirs)
    }
}

/// Offers `dir` to this package's dependents, with the headers of its own dependencies.
pub(crate) fn export(script: &Script, dir: &Path) -> Result<()> {
    /// Cargo keeps only the last value of a key, so each call repeats the earlier ones.
    static EXPORTED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

    if Script::cargo_variable("CARGO_MANIFEST_LINKS").is_empty() {
        let name = Script::cargo_variable("CARGO_PKG_NAME");
        return Err(Error::input(format!(
            "`export_include` needs a name for `include_dep` to use; \
             add this line under [package] in Cargo.toml:\n    links = \"{name}\""
        )));
    }
    let path = script.root.join(dir);
    if !path.is_dir() {
        return Err(Error::input(format!(
            "`export_include` names {}, which is not a directory",
            path.display()
        )));
    }
    // This also reruns the script in a copy of the checkout, where the path is another.
    script.watch(&path);
    let mut exported = lock(&EXPORTED);
    exported.push(path);
    instruct_dirs(script, "include", &exported)?;

    for (key, value) in metadata() {
        let passed_on = key.split_once(&format!("_{PASSED_ON}"));
        let name = passed_on.map(|(_, name)| name);
        if let Some(name) = name.or(key.strip_suffix("_INCLUDE")) {
            let mut dirs = dirs_in(&value);
            dirs.retain(|dir| !SYSTEM_HEADERS.iter().any(|name| dir.join(name).exists()));
            let name = name.into();
            Dependency { name, dirs }.pass_on(script)?;
        }
    }
    Ok(())
}

/// The `DEP_` variables without that prefix. Cargo reruns the script when they change.
fn metadata() -> BTreeMap<String, String> {
    let entries = env::vars_os().filter_map(|(name, value)| {
        let key = name.to_str()?.strip_prefix("DEP_")?.to_owned();
        Some((key, value.into_string().ok()?))
    });
    entries.collect()
}

/// Packages give a list like `PATH`, or a list with commas.
fn dirs_in(value: &str) -> Vec<PathBuf> {
    let mut dirs = Vec::from_iter(env::split_paths(value));
    if !dirs.iter().any(|dir| dir.is_dir()) {
        dirs = Vec::from_iter(value.split(',').map(PathBuf::from));
    }
    // A relative path starts at the other package's directory, which Cargo does not tell.
    dirs.retain(|dir| dir.is_absolute() && dir.is_dir());
    dirs
}

fn instruct_dirs(script: &Script, key: &str, dirs: &[PathBuf]) -> Result<()> {
    let list = env::join_paths(dirs)
        .map_err(|error| Error::input(format!("Cargo cannot be told of {dirs:?}: {error}")))?;
    script.instruct_path(key, "", list.as_ref())
}

fn no_such_dependency(links: &str, name: &str) -> Error {
    let mut message = format!(
        "`include_dep({links:?})` finds no DEP_{name}_INCLUDE. The package with the headers must\n\
         - be listed under [dependencies], and not only under [build-dependencies];\n\
         - have `links = {links:?}` under [package] in its own Cargo.toml;\n\
         - call `ptx_build::export_include` in its build script, or print `cargo:include=DIR`."
    );
    let known = join(metadata().keys().map(|key| format!("DEP_{key}")));
    if !known.is_empty() {
        message += &format!("\nThe present dependencies set {known}.");
    }
    Error::input(message)
}
