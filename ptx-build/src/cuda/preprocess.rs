//! Preprocesses one file for one architecture, or recalls the result if no input has changed.

use super::{
    input::{InputSettings, Summary, prepare_input},
    job::{ModuleJob, compile_error, revision},
};
use crate::{
    cpp::LineMap,
    error::{Error, Result},
    exec::{INCLUDE_PATH_VARIABLES, Inputs, Tracked, files},
};
use ptx_manifest::Arch;
use ptx_toolkit::{Key, TempDir, path_from_bytes, stored};
use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The name of the front end's input in its directory.
pub(super) const TEXT_FILE: &str = "unit.ii";

const ARCH_LIST_DEFINE: &str = "-D__CUDA_ARCH_LIST__=";
const INCLUDE_OPTIONS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];

/// What is cached of a run. The text itself is large, and needed only if the front end must run.
pub(super) struct PreprocessorOutput {
    pub(super) text_key: Key,
    pub(super) summary: Summary,
    pub(super) lines: LineMap,
    pub(super) log: String,
}

stored!(PreprocessorOutput {
    text_key,
    summary,
    lines,
    log
});

/// One file, preprocessed for one architecture.
pub(super) struct Preprocessed<'a> {
    pub(super) file: &'a Path,
    pub(super) arch: Arch,
    pub(super) output: PreprocessorOutput,
    pub(super) inputs: Arc<Inputs>,
    /// The directory that holds [`TEXT_FILE`], unless the output came from the cache.
    text_dir: Option<TempDir>,
}

pub(super) fn run<'a>(job: &ModuleJob<'_>, file: &'a Path, arch: Arch) -> Result<Preprocessed<'a>> {
    let script = job.context.script;
    let nvcc_plan = job.tools.plan(arch);
    let settings = Key::for_purpose("preprocess")
        .add(revision())
        .add(nvcc_plan.preprocess.key())
        .add_all(arguments(job, file, arch))
        .add_all(&job.plan.config.instances)
        .add_all(nvcc_plan.records_lines().then_some(&script.root));
    let mut text_dir = None;
    let tracked = job.context.tracker.get_or_run(settings, file, || {
        let dir = text_dir.insert(script.new_scratch_dir()?);
        run_preprocessor(job, file, arch, dir.path())
    })?;
    Ok(Preprocessed {
        file,
        arch,
        output: tracked.value,
        inputs: tracked.inputs,
        text_dir,
    })
}

impl Preprocessed<'_> {
    /// Puts the text into `dir` as [`TEXT_FILE`], preprocessing again if it is not at hand.
    pub(super) fn move_text_to(&self, job: &ModuleJob<'_>, dir: &Path) -> Result<()> {
        if let Some(text_dir) = &self.text_dir {
            let text = text_dir.path().join(TEXT_FILE);
            return std::fs::rename(&text, dir.join(TEXT_FILE)).map_err(Error::io("move", &text));
        }
        let again = run_preprocessor(job, self.file, self.arch, dir)?;
        if again.value.text_key != self.output.text_key {
            return Err(Error::input(format!(
                "{} or a header changed while it was compiled; build again",
                self.file.display()
            )));
        }
        Ok(())
    }
}

/// Leaves the text in `dir`.
fn run_preprocessor(
    job: &ModuleJob<'_>,
    file: &Path,
    arch: Arch,
    dir: &Path,
) -> Result<Tracked<PreprocessorOutput>> {
    let script = job.context.script;
    let nvcc_plan = job.tools.plan(arch);
    let args = arguments(job, file, arch);
    let text_path = dir.join(TEXT_FILE);
    // It runs in the package, so that `__FILE__` holds a relative path.
    let mut command = nvcc_plan.preprocess.bare_command(&script.root, None);
    let mut log = job
        .context
        .run_into(command.args(&args), dir, &text_path)
        .map_err(|failure| compile_error(failure, file, arch, str::to_owned))?;
    if nvcc_plan.abi.microsoft {
        // cl.exe starts by printing the source's name.
        log = log.lines().skip(1).collect::<Vec<_>>().join("\n");
    }

    let settings = InputSettings {
        toolkit_prefix: &nvcc_plan.toolkit_prefix,
        instances: &job.plan.config.instances,
        record_lines_from: nvcc_plan.records_lines().then_some(&script.root),
    };
    let input = prepare_input(&files::read(&text_path)?, &settings);
    files::write(&text_path, &input.text)?;
    let inputs = Inputs::new(input.files, &users_include_dirs(job, &args, arch));
    let output = PreprocessorOutput {
        text_key: Key::of(&input.text),
        summary: input.summary,
        lines: input.lines,
        log,
    };
    Ok(Tracked {
        value: output,
        inputs: Arc::new(inputs),
    })
}

fn arguments(job: &ModuleJob<'_>, file: &Path, arch: Arch) -> Vec<OsString> {
    let script = job.context.script;
    let config = job.plan.config;
    let nvcc_plan = job.tools.plan(arch);
    let mut args: Vec<OsString> = Vec::new();
    for word in &nvcc_plan.preprocess.args {
        if word.starts_with(ARCH_LIST_DEFINE) {
            args.push(arch_list_define(job).into());
        } else {
            args.push(word.into());
        }
    }
    let at = nvcc_plan.includes_position;
    args.splice(at..at, config.includes_and_defines(script));

    let reads_generated_files =
        script.is_generated(file) || config.includes.iter().any(|dir| script.is_generated(dir));
    if reads_generated_files && !nvcc_plan.abi.microsoft {
        // `__FILE__` would otherwise put the target directory into the code.
        let mut map = OsString::from("-fmacro-prefix-map=");
        map.push(&script.out_dir);
        map.push("=OUT_DIR");
        args.push(map);
    }
    args.push(files::as_argument(file).into());
    args
}

/// Lists all targets as one run of nvcc for them all would, since CUB puts the list into its symbols.
fn arch_list_define(job: &ModuleJob<'_>) -> String {
    let archs = job.tools.targets.read.iter();
    let numbers: BTreeSet<u32> = archs
        .map(|arch| arch.major() * 100 + arch.minor() * 10)
        .collect();
    let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
    format!("{ARCH_LIST_DEFINE}{}", numbers.join(","))
}

/// The directories that the user has the preprocessor search.
fn users_include_dirs(job: &ModuleJob<'_>, args: &[OsString], arch: Arch) -> Vec<PathBuf> {
    let mut dirs = Vec::new();
    for (position, word) in args.iter().enumerate() {
        let word = word.as_encoded_bytes();
        match INCLUDE_OPTIONS
            .iter()
            .find_map(|option| word.strip_prefix(option.as_bytes()))
        {
            Some([]) => dirs.extend(args.get(position + 1).map(PathBuf::from)),
            Some(attached) => dirs.push(path_from_bytes(attached)),
            None => {}
        }
    }
    for name in INCLUDE_PATH_VARIABLES {
        if let Some(list) = job.context.script.env.get(name) {
            dirs.extend(std::env::split_paths(&list));
        }
    }
    let toolkit_prefix = &job.tools.plan(arch).toolkit_prefix;
    dirs.retain(|dir| !dir.starts_with(toolkit_prefix) && !dir.as_os_str().is_empty());
    dirs
}
