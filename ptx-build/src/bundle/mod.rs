//! Prebuilt bundles, with which a crate builds where there is no toolkit.

mod format;
mod record;

pub(crate) use format::{INDEX_FILE, Index, Record};

use crate::{
    cargo::Script,
    error::Result,
    output::Built,
    plan::{ModulePlan, Wishes},
};
use ptx_manifest::join;
use ptx_toolkit::Env;
use std::path::Path;

/// The variable through which `cargo ptx vendor` tells one package's script `write` or `check`.
pub(crate) const TASK_VARIABLE: &str = "PTX_VENDOR";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    /// Use the bundle if it matches.
    Use,
    /// Compile, and record what a new bundle needs.
    Write,
    /// Fail unless it matches.
    Check,
}

impl Task {
    pub(crate) fn current(env: &Env) -> Self {
        let (task, package) = (
            env.text(TASK_VARIABLE).unwrap_or_default(),
            Env::unwatched("CARGO_PKG_NAME").unwrap_or_default(),
        );
        match task.split_once(' ').filter(|(_, name)| package == *name) {
            Some(("write", _)) => Self::Write,
            Some(("check", _)) => Self::Check,
            _ => Self::Use,
        }
    }
}

pub(crate) struct Bundle<'a> {
    dir: &'a Path,
    index: Option<Index>,
}

impl<'a> Bundle<'a> {
    pub(crate) fn open(script: &Script, dir: &'a Path) -> Result<Self> {
        script.watch(dir);
        Ok(Self {
            dir,
            index: Index::load(dir)?,
        })
    }

    pub(crate) fn records(&self) -> &[Record] {
        self.index.as_ref().map_or(&[], |index| &index.modules)
    }

    /// The module, or as the inner error why the bundle's is of no use. Without `wishes`, signatures are enough.
    pub(crate) fn take(
        &self,
        script: &Script,
        plan: &ModulePlan<'_>,
        wishes: Option<&Wishes>,
    ) -> Result<std::result::Result<Built, String>> {
        let stale = |reason: &str| {
            Ok(Err(format!(
                "the bundle in {} does not serve `{}`: {reason}",
                self.dir.display(),
                plan.name
            )))
        };
        let Some(record) = self
            .records()
            .iter()
            .find(|record| record.module.name == plan.name)
        else {
            return stale(if self.index.is_some() {
                "it lacks that module"
            } else {
                "there is none yet"
            });
        };
        let (module, changes) = (&record.module, record.changes(script, plan));
        if !changes.is_empty() {
            return stale(&join(changes));
        }
        if let Some(wishes) = wishes {
            if record.signatures_only {
                return stale("it holds only signatures");
            }
            let lacking = wishes.not_served_by(module.targets(), plan.config.archs.is_none())?;
            if !lacking.is_empty() {
                return stale(&format!(
                    "{} asks for {}, but it has {}",
                    wishes.origin,
                    join(lacking),
                    join(module.targets())
                ));
            }
        }
        let interface = format::read(
            &self.dir.join(module.interface_file()),
            format::MAX_JSON,
            module.interface.as_deref(),
        )?;
        let fatbin = module.fatbin.as_ref().filter(|_| !record.signatures_only);
        let read = |fatbin: &ptx_manifest::Fatbin| {
            format::read(
                &self.dir.join(module.fatbin_file()),
                fatbin.size.min(format::MAX_FATBIN),
                Some(&fatbin.hash),
            )
        };
        let code = fatbin.map(read).transpose()?.filter(|_| wishes.is_some());
        let mut built = Built::store(script, plan, &code.unwrap_or_default(), &interface)?;
        if let Some((ours, theirs)) = built.module.fatbin.as_mut().zip(fatbin) {
            ours.min_driver = theirs.min_driver;
        }
        (built.module.read_for, built.instances) =
            (module.read_for.clone(), record.instances.clone());
        Ok(Ok(built))
    }
}
