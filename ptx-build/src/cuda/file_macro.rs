//! Keeps `__FILE__` from putting the place of the checkout, its output or the toolkit into the code.

use super::job::ModuleJob;
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

/// What `__FILE__` is in the files that one source includes.
pub(super) struct FileMacro {
    /// The last that fits a name counts, as it does for GCC.
    maps: Vec<PrefixMap>,
}

struct PrefixMap {
    from: PathBuf,
    to: &'static str,
}

impl FileMacro {
    pub(super) fn new(job: &ModuleJob<'_>, file: &Path) -> Self {
        let script = job.context.script;
        let users_dirs = job.tools.search_path.users_dirs.iter();
        let mut dirs = Vec::from_iter(users_dirs.map(|dir| dir.as_path()).chain(file.parent()));
        dirs.extend(job.tools.any_plan().toolkit_dirs.iter().map(Path::new));
        dirs.retain(|dir| dir.is_absolute());
        let is_any_generated = dirs.iter().any(|dir| script.is_generated(dir));
        dirs.retain(|dir| !script.is_generated(dir));
        // A directory must follow those that hold it.
        dirs.sort();
        dirs.dedup();

        // Joining nothing ends the path with a separator, so only the header's own name is left.
        let mut maps = Vec::from_iter(dirs.iter().map(|dir| PrefixMap {
            from: dir.join(""),
            to: "",
        }));
        maps.extend(is_any_generated.then(|| PrefixMap {
            from: script.out_dir.clone(),
            to: "OUT_DIR",
        }));
        Self { maps }
    }

    /// The options that tell the preprocessor.
    pub(super) fn options(&self) -> impl Iterator<Item = OsString> {
        self.maps.iter().map(|map| {
            let mut option = OsString::from("-fmacro-prefix-map=");
            option.push(&map.from);
            option.push(format!("={}", map.to));
            option
        })
    }

    /// Its value in the file that line markers call `name`.
    pub(super) fn value_for(&self, name: &[u8]) -> Vec<u8> {
        let mapped = self.maps.iter().rev().find_map(|map| {
            let rest = name.strip_prefix(map.from.as_os_str().as_encoded_bytes())?;
            Some([map.to.as_bytes(), rest].concat())
        });
        mapped.unwrap_or_else(|| name.to_vec())
    }
}
