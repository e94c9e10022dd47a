//! Preprocesses one file for one architecture, or recalls the result if no input has changed.

use super::{
    input::{InputSettings, Summary, prepare_input},
    job::{ModuleJob, compile_error, revision},
};
use crate::{
    cpp::{Includes, LineMap},
    error::{Error, Result},
    exec::{Inputs, Tracked, files},
};
use ptx_manifest::Arch;
use ptx_toolkit::{Key, TempDir, stored};
use std::{collections::BTreeSet, ffi::OsString, path::Path, sync::Arc};

/// The name of the front end's input in its directory.
pub(super) const TEXT_FILE: &str = "unit.ii";

const ARCH_LIST_DEFINE: &str = "-D__CUDA_ARCH_LIST__=";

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
    let search_path = &job.tools.search_path;
    let tracked = job
        .context
        .tracker
        .get_or_run(settings, file, search_path, || {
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
    let outcome = job.context.run_into(command.args(&args), dir, &text_path);
    let raw = files::read(&text_path)?;
    let has_messages = !outcome.as_ref().is_ok_and(String::is_empty);
    if has_messages && !nvcc_plan.abi.microsoft {
        files::refuse_utf16(file)?;
        for path in Includes::read(&raw).named {
            files::refuse_utf16(&path)?;
        }
    }
    let mut log = outcome.map_err(|failure| compile_error(failure, file, arch, str::to_owned))?;
    if nvcc_plan.abi.microsoft {
        // cl.exe starts by printing the source's name.
        log = log.lines().skip(1).collect::<Vec<_>>().join("\n");
    }

    let settings = InputSettings {
        toolkit_prefix: &nvcc_plan.toolkit_prefix,
        instances: &job.plan.config.instances,
        record_lines_from: nvcc_plan.records_lines().then_some(&script.root),
    };
    let input = prepare_input(&raw, &settings);
    files::write(&text_path, &input.text)?;
    let option_files = &job.tools.toolkit.flags.tool_files;
    let inputs = job
        .context
        .tracker
        .inputs_of(&raw, &job.tools.search_path, option_files)?;
    let output = PreprocessorOutput {
        text_key: Key::of(&input.text),
        summary: input.summary,
        lines: input.lines,
        log,
    };
    Ok(Tracked {
        value: output,
        inputs,
    })
}

fn arguments(job: &ModuleJob<'_>, file: &Path, arch: Arch) -> Vec<OsString> {
    let script = job.context.script;
    let config = job.plan.config;
    let nvcc_plan = job.tools.plan(arch);
    let mut args = nvcc_plan.preprocessor_args(script, config);
    for word in &mut args {
        if word
            .as_encoded_bytes()
            .starts_with(ARCH_LIST_DEFINE.as_bytes())
        {
            *word = arch_list_define(job).into();
        }
    }
    if !nvcc_plan.abi.microsoft {
        // This shows each `#include`, and so what could shadow a header.
        args.push("-dI".into());
        args.extend(file_macro_maps(job, file));
    }
    args.push(files::as_argument(file).into());
    args
}

/// Keeps `__FILE__` from putting the place of the checkout or of its target directory into the code.
fn file_macro_maps(job: &ModuleJob<'_>, file: &Path) -> Vec<OsString> {
    let script = job.context.script;
    let users_dirs = job
        .tools
        .search_path
        .users_dirs
        .iter()
        .map(|dir| dir.as_path());
    let mut dirs = Vec::from_iter(users_dirs.chain(file.parent()));
    dirs.retain(|dir| dir.is_absolute());
    let is_any_generated = dirs.iter().any(|dir| script.is_generated(dir));
    dirs.retain(|dir| !script.is_generated(dir));
    // The last map that fits counts, so a directory must follow those that hold it.
    dirs.sort();
    dirs.dedup();

    let map = |from: &Path, to: &str| {
        let mut map = OsString::from("-fmacro-prefix-map=");
        map.push(from);
        map.push(format!("={to}"));
        map
    };
    // Joining nothing ends the path with a separator, so that only the header's own name is left.
    let mut maps = Vec::from_iter(dirs.iter().map(|dir| map(&dir.join(""), "")));
    maps.extend(is_any_generated.then(|| map(&script.out_dir, "OUT_DIR")));
    maps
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
