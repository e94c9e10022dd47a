//! Finds a build's source files.

use crate::{
    cargo::Script,
    config::Config,
    error::{Error, Result},
};
use ptx_manifest::{join, matches_glob};
use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Cuda,
    Ptx,
    Cubin,
    Fatbin,
    OpenCl,
}

impl Kind {
    pub(crate) fn needs_toolkit(self) -> bool {
        !matches!(self, Self::Fatbin | Self::OpenCl)
    }
}

const EXTENSIONS: &str = "`.cu`, `.ptx`, `.cubin`, `.fatbin` or `.cl`";

fn kind_of(path: &Path) -> Option<Kind> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "cu" => Some(Kind::Cuda),
        "ptx" => Some(Kind::Ptx),
        "cubin" => Some(Kind::Cubin),
        "fatbin" => Some(Kind::Fatbin),
        "cl" => Some(Kind::OpenCl),
        _ => None,
    }
}

/// At least one source, each once and in a stable order.
pub(super) fn discover(script: &Script, config: &Config) -> Result<Vec<(PathBuf, Kind)>> {
    let mut search = Search {
        script,
        config,
        found: Vec::new(),
        visited: HashSet::new(),
    };
    for file in &config.files {
        let path = script.relative(file);
        let unknown = || Error::input(format!("{} is not a {EXTENSIONS} file", path.display()));
        let kind = kind_of(&path).ok_or_else(unknown)?;
        if !search.is_excluded(path.file_name().unwrap_or_default().as_ref())
            && !search.is_excluded_from_root(&path)
        {
            search.add(path, kind)?;
        }
    }
    for dir in &config.dirs {
        let dir = script.relative(dir);
        script.watch(&dir);
        search.walk(&dir, Path::new(""))?;
    }
    if search.found.is_empty() {
        let excluded = if config.excludes.is_empty() {
            ""
        } else {
            " that is not excluded"
        };
        return Err(Error::input(match &config.dirs[..] {
            [] => {
                format!("this build has no source{excluded}; add `.file(\"…\")` or `.dir(\"…\")`")
            }
            dirs => format!(
                "there is no {EXTENSIONS} file{excluded} in {}",
                join(dirs.iter().map(|dir| dir.display()))
            ),
        }));
    }
    Ok(search.found)
}

struct Search<'a> {
    script: &'a Script,
    config: &'a Config,
    found: Vec<(PathBuf, Kind)>,
    /// Real paths, since symbolic links can lead to a folder twice or in a circle.
    visited: HashSet<PathBuf>,
}

impl Search<'_> {
    fn add(&mut self, path: PathBuf, kind: Kind) -> Result<()> {
        self.script.watch(&path);
        fs::File::open(&path).map_err(Error::io("read", &path))?;
        if !self.found.iter().any(|(known, _)| *known == path) {
            self.found.push((path, kind));
        }
        Ok(())
    }

    fn walk(&mut self, top: &Path, below: &Path) -> Result<()> {
        let dir = top.join(below);
        let unreadable = || {
            Error::io(
                "read the folder",
                if below.as_os_str().is_empty() {
                    top
                } else {
                    &dir
                },
            )
        };
        let is_target_dir = !below.as_os_str().is_empty() && dir.join("CACHEDIR.TAG").exists();
        if is_target_dir
            || !self
                .visited
                .insert(dir.canonicalize().map_err(unreadable())?)
        {
            return Ok(());
        }
        let entries = fs::read_dir(&dir)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<std::ffi::OsString> = entries.map_err(unreadable())?;
        names.sort();
        for name in names
            .iter()
            .filter(|name| !name.as_encoded_bytes().starts_with(b"."))
        {
            let (inner, path) = (below.join(name), self.script.relative(&dir.join(name)));
            if self.is_excluded(&inner) || self.is_excluded_from_root(&path) {
                continue;
            }
            if path.is_dir() {
                self.walk(top, &inner)?;
            } else if let Some(kind) = kind_of(&path) {
                self.add(path, kind)?;
            }
        }
        Ok(())
    }

    fn is_excluded_from_root(&self, path: &Path) -> bool {
        path.is_relative() && self.is_excluded(path)
    }

    fn is_excluded(&self, path: &Path) -> bool {
        let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
        let names: Vec<&str> = names.iter().map(|name| name.as_ref()).collect();
        self.config.excludes.iter().any(|glob| {
            let parts = glob
                .split(['/', '\\'])
                .filter(|part| !matches!(*part, "" | "."));
            matches_path(&["**"].into_iter().chain(parts).collect::<Vec<_>>(), &names)
        })
    }
}

fn matches_path(glob: &[&str], names: &[&str]) -> bool {
    match (glob, names) {
        ([], _) => names.is_empty(),
        (["**", rest @ ..], _) => {
            (0..=names.len()).any(|skipped| matches_path(rest, &names[skipped..]))
        }
        ([part, glob @ ..], [name, names @ ..]) => {
            matches_glob(part, name) && matches_path(glob, names)
        }
        (_, []) => false,
    }
}
