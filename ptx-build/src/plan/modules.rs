//! Sorts a build's sources into modules.

use super::{
    settings::Config,
    sources::{self, Language, Source, SourceKind},
};
use crate::{
    error::{Error, Result},
    exec::Script,
};
use ptx_toolkit::Key;
use std::path::{Path, PathBuf};

/// The most characters of a module's name that go into the names of its files.
const READABLE_STEM_LEN: usize = 40;

/// One module and the files that it is made from.
#[derive(Clone, Debug)]
pub(crate) struct ModulePlan<'a> {
    pub(crate) config: &'a Config,
    pub(crate) name: String,
    pub(crate) kind: SourceKind,
    /// One file, or several that are linked.
    pub(crate) files: Vec<PathBuf>,
    /// Keeps its files apart from those of the module's other builds in one bundle.
    pub(crate) variant: String,
}

impl ModulePlan<'_> {
    /// Its files, less those in plain C or C++.
    pub(crate) fn cuda_files(&self) -> impl Iterator<Item = &PathBuf> {
        let files = self.files.iter();
        files.filter(|file| self.config.language_of(file) == Language::Cuda)
    }

    /// Its only file, or the first of those that are linked.
    pub(crate) fn file(&self) -> &Path {
        &self.files[0]
    }

    /// A stem for its output files that no file system confuses with another module's.
    pub(crate) fn stem(&self) -> String {
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let readable: String = self
            .name
            .chars()
            .filter(is_plain)
            .take(READABLE_STEM_LEN)
            .collect();
        let key = Key::of(format!("{}{}", self.name, self.variant));
        format!("{readable}_{key:.8}")
    }
}

/// Checks a build's settings and finds its modules, of which there is at least one.
pub(crate) fn plan_modules<'a>(script: &Script, config: &'a Config) -> Result<Vec<ModulePlan<'a>>> {
    config.validate()?;
    config.plan_libraries(script)?;
    let sources = sources::discover(script, config)?;
    validate_grouping(config, &sources)?;
    let files_per_module = if config.relocatable { sources.len() } else { 1 };
    let module = |sources: &[Source]| {
        let stem = sources[0].path.file_stem().unwrap_or_default();
        ModulePlan {
            config,
            name: config.name.clone().unwrap_or(stem.display().to_string()),
            kind: sources[0].kind,
            files: sources.iter().map(|source| source.path.clone()).collect(),
            variant: String::new(),
        }
    };
    Ok(sources.chunks(files_per_module).map(module).collect())
}

/// Refuses sources that cannot be linked, or named, as the settings ask.
fn validate_grouping(config: &Config, sources: &[Source]) -> Result<()> {
    let count = sources.len();
    let is_unlinkable = |source: &&Source| config.relocatable && !source.kind.is_source_text();
    let message = match (config.name.as_deref(), sources.iter().find(is_unlinkable)) {
        (Some(""), _) => "a module's name cannot be empty".into(),
        (_, Some(source)) => format!(
            "only `.cu` files can be linked; move {} to another `Build`",
            source.path.display()
        ),
        (None, _) if count > 1 && config.relocatable => {
            "`relocatable` links the files into one module; give it a `.name(\"…\")`".into()
        }
        (Some(_), _) if count > 1 && !config.relocatable => format!(
            "`name` names one module, but this build has {count} files; \
             link them with `.relocatable(true)`, or drop the name"
        ),
        _ => return Ok(()),
    };
    Err(Error::input(message))
}
