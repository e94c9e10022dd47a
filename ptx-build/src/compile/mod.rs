//! Turns one module's sources into a fatbin and an interface. Every step goes through the cache.

mod assemble;
mod describe;
mod front;
mod inputs;
mod line_map;
mod pack;
mod pipeline;
mod ready;
mod resources;
mod scan;
mod text;
mod tracked;

pub(crate) use inputs::{Inputs, path_from_bytes};
pub(crate) use ready::adopt_fatbin;
pub(crate) use text::lines;
#[cfg(feature = "fuzzing")]
pub(crate) use text::{Setting, reduce};

use crate::{
    cargo::{Script, lock},
    error::{Error, ErrorKind, Result},
    jobs::{Failure, Queue, Runner},
    output::Built,
    plan::{Kind, ModulePlan, Selection},
    toolkit::{Recipe, Toolkit, explain},
};
use ptx_manifest::{Arch, Version};
use ptx_toolkit::{Cache, Env, Key, TempDir, find_on_path};
use std::{
    collections::HashMap,
    fmt::Display,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Instant,
};

/// Covers the code whose results are cached, so that a change to it needs no new version number.
fn revision() -> Key {
    macro_rules! hash {
        ($($file:literal)*) => { Key::of(concat!($(include_str!(concat!("../", $file, ".rs"))),*)) };
    }
    static REVISION: std::sync::LazyLock<Key> = std::sync::LazyLock::new(
        || hash!("cpp/lexer" "compile/describe" "compile/line_map" "compile/resources" "compile/text"),
    );
    *REVISION
}

/// What all the jobs of one run share.
pub(crate) struct Context<'a> {
    pub(crate) script: &'a Script,
    pub(crate) cache: &'a Cache,
    pub(crate) runner: Runner,
    wrapper: Option<PathBuf>,
    started: Instant,
    digests: inputs::Digests,
    /// The lists of inputs that were found unchanged.
    verified: Mutex<HashMap<Key, Arc<Inputs>>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(script: &'a Script, cache: &'a Cache) -> Result<Self> {
        let find = |name: std::ffi::OsString| {
            let missing = || {
                Error::input(format!(
                    "PTX_COMPILER_WRAPPER is `{}`, but there is no such program",
                    name.display()
                ))
            };
            find_on_path(&name).ok_or_else(missing)
        };
        let wrapper = Env::unwatched("PTX_COMPILER_WRAPPER")
            .map(find)
            .transpose()?;
        let (runner, digests, verified) = Default::default();
        Ok(Self {
            script,
            cache,
            runner,
            wrapper,
            started: Instant::now(),
            digests,
            verified,
        })
    }

    /// Tools run in a folder of their own, on files with plain names.
    pub(crate) fn new_dir(&self) -> Result<TempDir> {
        let parent = self.script.scratch();
        TempDir::new_in(&parent).map_err(Error::io("create a folder in", &parent))
    }
}

/// The work on one module.
pub(crate) struct ModuleJob<'a> {
    context: &'a Context<'a>,
    plan: &'a ModulePlan<'a>,
    toolkit: &'a Toolkit<'a>,
    selection: &'a Selection,
    dir: TempDir,
    result: &'a Mutex<Option<Built>>,
}

impl<'a> ModuleJob<'a> {
    pub(crate) fn new(
        context: &'a Context<'a>,
        plan: &'a ModulePlan<'a>,
        (toolkit, selection): &'a (Toolkit<'a>, Selection),
        result: &'a Mutex<Option<Built>>,
    ) -> Result<Self> {
        Ok(Self {
            context,
            plan,
            toolkit,
            selection,
            dir: context.new_dir()?,
            result,
        })
    }

    pub(crate) fn start(&'a self, queue: &Queue<'a>) {
        match self.plan.kind {
            Kind::Cuda => self.start_scans(queue),
            Kind::Ptx => queue.add(u64::MAX, self.plan.name.clone(), |queue| {
                self.start_ptx(queue)
            }),
            _ => queue.add(0, self.plan.name.clone(), |_| self.pack_cubin()),
        }
    }

    fn recipe(&self, arch: Arch) -> Result<Arc<Recipe>> {
        self.toolkit.recipe(arch)
    }

    fn label(&self, arch: Arch) -> String {
        format!("{} for {arch}", self.plan.name)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn store(&self, fatbin: &[u8], interface: &[u8]) -> Result<Built> {
        let mut built = Built::store(self.context.script, self.plan, fatbin, interface)?;
        built.module.read_for = self.selection.read.iter().copied().collect();
        if let Some(fatbin) = &mut built.module.fatbin {
            fatbin.min_driver = fatbin
                .min_driver
                .max(Version::new(self.toolkit.version.major(), 0));
        }
        Ok(built)
    }

    fn deliver(&self, built: Built) {
        let _ = std::fs::remove_dir_all(self.dir.path());
        *lock(self.result) = Some(built);
    }
}

impl Failure {
    /// The error for a tool that failed on `file`. `restore` puts real names into its output.
    pub(crate) fn about(
        self,
        file: &Path,
        target: impl Display,
        restore: impl FnOnce(&str) -> String,
    ) -> Error {
        ErrorKind::Compile.with(match self {
            Self::Refused(log) => format!(
                "{} does not compile for {target}\n\n{}",
                file.display(),
                explain(&restore(&log))
            ),
            Self::Broken(reason) => {
                format!("while compiling {} for {target}, {reason}", file.display())
            }
        })
    }
}
