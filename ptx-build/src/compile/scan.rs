//! Preprocesses one file for one architecture, or recalls the result if no input has changed.

use super::{
    ModuleJob,
    inputs::Inputs,
    line_map::LineMap,
    text::{Facts, Setting, reduce},
    tracked::VARIABLES,
};
use crate::{
    error::{self, ErrorKind, Result},
    toolkit::{Recipe, as_argument},
};
use ptx_manifest::{Arch, join};
use ptx_toolkit::{Key, Parts, TempDir};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The name of the reduced text in its folder.
pub(super) const TEXT_FILE: &str = "unit.ii";

pub(super) struct Scan {
    pub(super) text_key: Key,
    pub(super) facts: Facts,
    pub(super) lines: LineMap,
    pub(super) log: String,
    pub(super) inputs: Arc<Inputs>,
    /// The folder that holds the text, if the preprocessor ran.
    pub(super) dir: Option<TempDir>,
}

impl ModuleJob<'_> {
    pub(super) fn scan(&self, file: &Path, arch: Arch) -> Result<Scan> {
        let (recipe, mut dir) = (self.recipe(arch)?, None);
        let key = Key::for_purpose("scan")
            .add(recipe.preprocess.key())
            .add_all(self.preprocessor_args(file, &recipe));
        let key = key
            .add_all(&self.plan.config.instances)
            .add_all(recipe.records_lines().then_some(&self.context.script.root));
        let (inputs, [text_key, facts, names, runs, log]) =
            self.context.tracked(key, file, || {
                let (fresh, inputs, parts) = self.preprocess(file, arch)?;
                dir = Some(fresh);
                Ok((inputs, parts))
            })?;
        let read = Key::from_bytes(&text_key).zip(serde_json::from_slice(&facts).ok());
        let (text_key, facts) = read.ok_or_else(|| {
            ErrorKind::Io.with("a cache entry is damaged; run `cargo ptx cache clean`")
        })?;
        Ok(Scan {
            text_key,
            facts,
            lines: LineMap::stored(names, runs),
            log: String::from_utf8_lossy(&log).into(),
            inputs,
            dir,
        })
    }

    /// The folder with the text, the files read, and the fields of a [`Scan`] as the cache holds them.
    pub(super) fn preprocess(
        &self,
        file: &Path,
        arch: Arch,
    ) -> Result<(TempDir, Inputs, Parts<5>)> {
        let (script, recipe, dir) = (
            self.context.script,
            self.recipe(arch)?,
            self.context.new_dir()?,
        );
        let (args, path) = (
            self.preprocessor_args(file, &recipe),
            dir.path().join(TEXT_FILE),
        );
        let mut command = recipe.preprocess.program_in(&script.root, None);
        let log = self
            .context
            .runner
            .run(command.args(&args), dir.path(), Some(&path));
        let log = log.map_err(|failure| failure.about(file, arch, str::to_owned))?;

        let record_lines_from = recipe.records_lines().then_some(&*script.root);
        let setting = Setting {
            toolkit_prefix: &recipe.top,
            instances: &self.plan.config.instances,
            record_lines_from,
        };
        let reduced = reduce(&error::read(&path)?, &setting);
        error::write(&path, &reduced.text)?;
        let inputs = Inputs::new(reduced.files, &self.search_dirs(&args, &recipe));
        // cl.exe prints the source's name.
        let log = if recipe.abi.microsoft {
            log.lines().skip(1).collect::<Vec<_>>().join("\n")
        } else {
            log
        };
        let (text_key, facts) = (
            Key::of(&reduced.text),
            serde_json::to_vec(&reduced.facts).unwrap_or_default(),
        );
        Ok((
            dir,
            inputs,
            [
                text_key.as_ref().into(),
                facts,
                reduced.lines.names,
                reduced.lines.runs,
                log.into(),
            ],
        ))
    }

    fn preprocessor_args(&self, file: &Path, recipe: &Recipe) -> Vec<OsString> {
        let (script, config) = (self.context.script, self.plan.config);
        // As in one nvcc run for all targets, so that CUB's symbols are the same on each.
        let numbers = self
            .selection
            .read
            .iter()
            .map(|arch| arch.major() * 100 + arch.minor() * 10);
        let list = format!(
            "-D__CUDA_ARCH_LIST__={}",
            join(std::collections::BTreeSet::from_iter(numbers)).replace(' ', "")
        );
        let own = |word: &String| {
            OsString::from(if word.starts_with("-D__CUDA_ARCH_LIST__=") {
                &list
            } else {
                word
            })
        };
        let (before, after) = recipe.preprocess.args.split_at(recipe.includes_at);
        let mut args: Vec<_> = before.iter().map(own).collect();
        args.extend(config.search_flags(script));
        args.extend(after.iter().map(own));
        let is_generated = config
            .includes
            .iter()
            .map(PathBuf::as_path)
            .chain([file])
            .any(|path| script.is_generated(path));
        if is_generated && !recipe.abi.microsoft {
            // `__FILE__` would otherwise tell the target folder.
            args.push(OsString::from_iter([
                "-fmacro-prefix-map=".as_ref(),
                script.out_dir.as_os_str(),
                "=OUT_DIR".as_ref(),
            ]));
        }
        args.push(as_argument(file).into());
        args
    }

    /// The folders that the user has the preprocessor search.
    fn search_dirs(&self, args: &[OsString], recipe: &Recipe) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for (at, word) in args.iter().map(|word| word.as_encoded_bytes()).enumerate() {
            match ["-I", "-isystem", "-iquote", "-idirafter"]
                .iter()
                .find_map(|flag| word.strip_prefix(flag.as_bytes()))
            {
                Some([]) => dirs.extend(args.get(at + 1).map(PathBuf::from)),
                Some(attached) => dirs.push(super::inputs::path_from_bytes(attached)),
                None => {}
            }
        }
        for list in VARIABLES[..2]
            .iter()
            .filter_map(|name| self.context.script.env.get(name))
        {
            dirs.extend(std::env::split_paths(&list));
        }
        dirs.retain(|dir| !dir.starts_with(&recipe.top) && !dir.as_os_str().is_empty());
        dirs
    }
}
