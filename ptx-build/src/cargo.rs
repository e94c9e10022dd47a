//! The build script's side of the conversation with Cargo.

use crate::error::{Error, Result};
use ptx_toolkit::Env;
use std::{
    collections::BTreeSet,
    io::Write,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

/// A poisoned lock only means that another job failed, which is reported on its own.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What Cargo tells the script, and what the script will tell Cargo.
pub(crate) struct Script {
    pub(crate) env: Env,
    /// The folder that relative paths start at.
    pub(crate) root: PathBuf,
    pub(crate) out_dir: PathBuf,
    watched: Mutex<BTreeSet<PathBuf>>,
    trusted: Mutex<Vec<PathBuf>>,
    instructions: Mutex<Vec<String>>,
}

impl Script {
    pub(crate) fn new(out_dir: &Path) -> Result<Self> {
        let root =
            std::env::current_dir().map_err(Error::io("find", "the current folder".as_ref()))?;
        let (watched, trusted, instructions) = Default::default();
        Ok(Self {
            env: Env::default(),
            out_dir: root.join(out_dir),
            root,
            watched,
            trusted,
            instructions,
        })
    }

    /// Runs `work` and reports to Cargo. After a failure that ends the script, a report is only noise.
    pub(crate) fn run<T>(may_go_on: bool, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let out_dir = Env::unwatched("OUT_DIR");
        let out_dir = out_dir.ok_or_else(|| {
            Error::input("OUT_DIR is not set; call `ptx_build` from a build script")
        })?;
        let script = Self::new(out_dir.as_ref())?;
        let result = work(&script);
        if result.is_ok() || may_go_on {
            let report = script.report(result.is_ok());
            std::io::stdout()
                .write_all(report.as_bytes())
                .map_err(Error::io("write to", "Cargo".as_ref()))?;
        }
        result
    }

    /// The folder of everything that we write.
    pub(crate) fn dir(&self) -> PathBuf {
        self.out_dir.join("ptx")
    }

    /// The parent of the folders that tools run in.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.dir().join("scratch")
    }

    /// Never watches anything in this folder.
    pub(crate) fn trust(&self, dir: &Path) {
        lock(&self.trusted).push(dir.into());
    }

    /// The path from the package's folder if it lies inside, so that no checkout shows in the output.
    pub(crate) fn relative(&self, path: &Path) -> PathBuf {
        if self.is_generated(path) {
            return self.root.join(path);
        }
        let as_cargo_spells_it = Env::unwatched("CARGO_MANIFEST_DIR")
            .map(PathBuf::from)
            .filter(|dir| same_file(dir, &self.root));
        let inside = as_cargo_spells_it
            .iter()
            .chain([&self.root])
            .find_map(|root| path.strip_prefix(root).ok());
        let path: PathBuf = inside
            .unwrap_or(path)
            .components()
            .filter(|part| part.as_os_str() != ".")
            .collect();
        if path.as_os_str().is_empty() {
            ".".into()
        } else {
            path
        }
    }

    pub(crate) fn is_generated(&self, path: &Path) -> bool {
        self.root.join(path).starts_with(&self.out_dir)
    }

    /// Reruns the script when this file, or anything in this folder, changes.
    pub(crate) fn watch(&self, path: &Path) {
        lock(&self.watched).insert(self.root.join(path));
    }

    pub(crate) fn warn(&self, message: &str) {
        for line in message
            .split(['\n', '\r'])
            .filter(|line| !line.trim().is_empty())
        {
            self.instruct("warning", line);
        }
    }

    pub(crate) fn instruct(&self, key: &str, line: &str) {
        lock(&self.instructions).push(format!("cargo::{key}={line}\n"));
    }

    /// An instruction that holds a path, which must fit on one line of text.
    pub(crate) fn instruct_path(&self, key: &str, prefix: &str, path: &Path) -> Result<()> {
        let unfit = || {
            Error::input(format!(
                "Cargo cannot be told the path {path:?}; build in a folder with a plainer name"
            ))
        };
        self.instruct(
            key,
            &format!("{prefix}{}", as_line(path).ok_or_else(unfit)?),
        );
        Ok(())
    }

    fn report(&self, succeeded: bool) -> String {
        let mut lines = BTreeSet::from_iter(
            self.env
                .watched()
                .iter()
                .map(|name| format!("cargo::rerun-if-env-changed={name}\n")),
        );
        let out_dir = self.out_dir.canonicalize().unwrap_or_default();
        // Cargo looks at everything below a folder, so one that holds the build would never rest.
        let holds_build = |path: &Path| {
            path.is_dir()
                && path
                    .canonicalize()
                    .is_ok_and(|path| out_dir.starts_with(path))
        };
        // A missing file reruns the script every time, which is right when nothing else can be watched.
        let always = format!("cargo::rerun-if-changed={}\n", "ptx-always-reruns");
        let trusted = lock(&self.trusted);
        let may_change = |path: &&PathBuf| {
            !self.is_generated(path) && !trusted.iter().any(|dir| path.starts_with(dir))
        };
        for path in lock(&self.watched).iter().filter(may_change) {
            match path
                .ancestors()
                .find_map(|path| Some((path, as_line(path).filter(|_| path.exists())?)))
            {
                Some((nearest, line)) if !holds_build(nearest) && nearest.parent().is_some() => {
                    lines.insert(format!("cargo::rerun-if-changed={line}\n"));
                }
                _ if path.is_file() => _ = lines.insert(always.clone()),
                _ => {}
            }
        }
        if !succeeded {
            lines.insert(always);
        }
        lines
            .into_iter()
            .chain(lock(&self.instructions).drain(..))
            .collect()
    }
}

fn as_line(path: &Path) -> Option<&str> {
    path.to_str()
        .filter(|text| !text.contains(['\n', '\r']) && text.trim_end() == *text)
}

fn same_file(a: &Path, b: &Path) -> bool {
    a == b
        || a.canonicalize()
            .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
