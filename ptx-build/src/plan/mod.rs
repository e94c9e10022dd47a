//! From what a build was told to the modules and targets that it makes.

mod sources;
mod spelling;
mod targets;

pub(crate) use sources::Kind;
pub(crate) use targets::{Selection, Wishes};

use crate::{
    cargo::Script,
    config::Config,
    error::{Error, Result},
};
use ptx_toolkit::Key;
use std::path::PathBuf;

/// One module and the files that it is made from.
#[derive(Debug)]
pub(crate) struct ModulePlan<'a> {
    pub(crate) config: &'a Config,
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// One file, or several that are linked.
    pub(crate) files: Vec<PathBuf>,
}

impl ModulePlan<'_> {
    /// A stem for its files that no file system confuses with another module's.
    pub(crate) fn stem(&self) -> String {
        let readable: String = self
            .name
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
            .take(40)
            .collect();
        format!("{readable}_{:.8}", Key::of(&self.name))
    }
}

pub(crate) fn modules<'a>(script: &Script, config: &'a Config) -> Result<Vec<ModulePlan<'a>>> {
    config.validate()?;
    let sources = sources::discover(script, config)?;
    let name_of = |path: &PathBuf| {
        config.name.clone().unwrap_or_else(|| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        })
    };
    if config.name.as_ref().is_some_and(|name| name.is_empty()) {
        return Err(Error::input("a module's name cannot be empty"));
    }
    if config.relocatable {
        if let Some((path, _)) = sources.iter().find(|(_, kind)| *kind != Kind::Cuda) {
            return Err(Error::input(format!(
                "only `.cu` files can be linked; move {} to another `Build`",
                path.display()
            )));
        }
        if sources.len() > 1 && config.name.is_none() {
            return Err(Error::input(
                "`relocatable` links the files into one module; give it a `.name(\"…\")`",
            ));
        }
        let name = name_of(&sources[0].0);
        return Ok(vec![ModulePlan {
            config,
            name,
            kind: Kind::Cuda,
            files: sources.into_iter().map(|(path, _)| path).collect(),
        }]);
    }
    if sources.len() > 1 && config.name.is_some() {
        return Err(Error::input(format!(
            "`name` names one module, but this build has {} files; link them with `.relocatable(true)`, or drop the name",
            sources.len()
        )));
    }
    Ok(sources
        .into_iter()
        .map(|(path, kind)| ModulePlan {
            config,
            name: name_of(&path),
            kind,
            files: vec![path],
        })
        .collect())
}
