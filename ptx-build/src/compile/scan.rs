//! Preprocesses one file for one architecture, or recalls the result if no input has changed.

use super::{
    ModuleJob,
    inputs::{CLOCK_LAG, Inputs},
    line_map::LineMap,
    text::{Facts, Setting, reduce},
};
use crate::{
    cargo::lock,
    error::{self, Result},
    toolkit::{Recipe, as_argument},
};
use ptx_manifest::{Arch, join};
use ptx_toolkit::{Key, TempDir};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

/// The variables that the host compiler reads when it preprocesses.
const VARIABLES: [&str; 5] = ["CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE", "CL", "SOURCE_DATE_EPOCH"];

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
        let recipe = self.recipe(arch)?;
        let key = self.scan_key(file, &recipe)?;
        if let Some(scan) = self.recall(key) {
            return Ok(scan);
        }
        // Files that were written just before the build must be seen to be older than this run.
        std::thread::sleep((2 * CLOCK_LAG).saturating_sub(self.context.started.elapsed()));
        let started = SystemTime::now();
        let scan = self.preprocess(file, arch)?;
        let fingerprint = scan.inputs.fingerprint(&self.context.digests, started);
        // The source may have changed between its key and the run, or a file during the run.
        if let Some(fingerprint) =
            fingerprint.filter(|_| self.scan_key(file, &recipe).is_ok_and(|now| now == key))
        {
            let facts = serde_json::to_vec(&scan.facts).unwrap_or_default();
            let (names, runs) = (scan.lines.names.clone(), scan.lines.runs.clone());
            let [fingerprint, text_key] =
                [fingerprint, scan.text_key].map(|key| key.as_ref().to_vec());
            self.context.cache.put(
                key,
                &[
                    scan.inputs.encode(),
                    fingerprint,
                    text_key,
                    facts,
                    names,
                    runs,
                    scan.log.clone().into(),
                ],
            );
        }
        Ok(scan)
    }

    fn scan_key(&self, file: &Path, recipe: &Recipe) -> Result<Key> {
        let script = self.context.script;
        let key = Key::for_purpose("scan")
            .add(recipe.preprocess.key())
            .add_all(self.preprocessor_args(file, recipe));
        let key = key.add_all(VARIABLES.map(|name| script.env.get(name).unwrap_or_default()));
        let key = key
            .add_all(&self.plan.config.instances)
            .add_all(recipe.records_lines().then_some(&script.root));
        Ok(key.add(error::read(file)?).finish())
    }

    fn recall(&self, key: Key) -> Option<Scan> {
        let [encoded, fingerprint, text_key, facts, names, runs, log] =
            self.context.cache.get(key)?;
        // A file's targets mostly share their inputs, which are then compared once.
        let claim = Key::for_purpose("claim").add(&encoded).add(&fingerprint).finish();
        let verified = lock(&self.context.verified).get(&claim).cloned();
        let inputs = verified.or_else(|| {
            let inputs = Arc::new(Inputs::decode(&encoded));
            (inputs.fingerprint(&self.context.digests, SystemTime::now())?.as_ref() == fingerprint)
                .then_some(())?;
            lock(&self.context.verified).insert(claim, inputs.clone());
            self.watch(&inputs);
            Some(inputs)
        })?;
        let (text_key, facts) = (Key::from_bytes(&text_key)?, serde_json::from_slice(&facts).ok()?);
        Some(Scan {
            text_key,
            facts,
            lines: LineMap::stored(names, runs),
            log: String::from_utf8(log).ok()?,
            inputs,
            dir: None,
        })
    }

    pub(super) fn preprocess(&self, file: &Path, arch: Arch) -> Result<Scan> {
        let (script, recipe, dir) =
            (self.context.script, self.recipe(arch)?, self.context.new_dir()?);
        let (args, path) = (self.preprocessor_args(file, &recipe), dir.path().join(TEXT_FILE));
        let mut command = recipe.preprocess.program_in(&script.root, None);
        let log = self.context.runner.run(command.args(&args), dir.path(), Some(&path));
        let log = log.map_err(|failure| failure.about(file, arch, str::to_owned))?;

        let record_lines_from = recipe.records_lines().then_some(&*script.root);
        let setting = Setting {
            toolkit_prefix: &recipe.top,
            instances: &self.plan.config.instances,
            record_lines_from,
        };
        let reduced = reduce(&error::read(&path)?, &setting);
        error::write(&path, &reduced.text)?;
        let inputs = Arc::new(Inputs::new(reduced.files, &self.search_dirs(&args, &recipe)));
        self.watch(&inputs);
        // cl.exe prints the source's name.
        let log = if recipe.abi.microsoft {
            log.lines().skip(1).collect::<Vec<_>>().join("\n")
        } else {
            log
        };
        Ok(Scan {
            text_key: Key::of(&reduced.text),
            facts: reduced.facts,
            lines: reduced.lines,
            log,
            inputs,
            dir: Some(dir),
        })
    }

    fn watch(&self, inputs: &Inputs) {
        for path in inputs.own.iter().chain(&inputs.dirs).chain(&inputs.foreign) {
            self.toolkit.watch(path);
        }
    }

    fn preprocessor_args(&self, file: &Path, recipe: &Recipe) -> Vec<OsString> {
        let (script, config) = (self.context.script, self.plan.config);
        // As in one nvcc run for all targets, so that CUB's symbols are the same on each.
        let numbers = self.selection.read.iter().map(|arch| arch.major() * 100 + arch.minor() * 10);
        let list = format!(
            "-D__CUDA_ARCH_LIST__={}",
            join(std::collections::BTreeSet::from_iter(numbers)).replace(' ', "")
        );
        let own = |word: &String| {
            OsString::from(if word.starts_with("-D__CUDA_ARCH_LIST__=") { &list } else { word })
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
        for list in VARIABLES[..2].iter().filter_map(|name| self.context.script.env.get(name)) {
            dirs.extend(std::env::split_paths(&list));
        }
        dirs.retain(|dir| !dir.starts_with(&recipe.top) && !dir.as_os_str().is_empty());
        dirs
    }
}
