//! One tool of nvcc's plan, ready to run on other files than nvcc named.

use crate::{
    error::{Error, Result},
    exec::{Script, programs},
    plan::Config,
};
use ptx_manifest::Arch;
use ptx_toolkit::{Key, find_on_path};
use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

/// The stem of the made-up input, and so of every file that nvcc plans to write. Each word
/// that holds it is dropped, so it must be one that no user's flag holds.
pub(super) const PLANNED_STEM: &str = "planned_6f1c93d2a7";

/// Shows where nvcc puts users' include directories.
pub(super) const INCLUDES_MARK: &str = "-Iincludes_6f1c93d2a7";

/// One tool with its options, less the names of inputs and outputs.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    env: Vec<(OsString, OsString)>,
    /// Covers the program, and the files that it reads besides our input.
    identity: Key,
    /// Each spelling of the toolkit's directory.
    toolkit_dirs: Vec<String>,
}

impl Step {
    /// The step for a command that nvcc would run with the variables in `env`.
    pub(super) fn new(
        name: &str,
        args: &[String],
        env: &[(OsString, OsString)],
        toolkit_dirs: &[String],
    ) -> Result<Self> {
        let search_path = env.iter().rfind(|(variable, _)| variable == "PATH");
        let search_path = search_path
            .map(|(_, value)| value.as_os_str())
            .unwrap_or_default();
        let is_path = Path::new(name).components().count() > 1;
        let dirs = std::env::split_paths(search_path);
        let program = dirs
            .map(|dir| if is_path { name.into() } else { dir.join(name) })
            .find_map(|path| find_on_path(path.as_os_str()))
            .ok_or_else(|| Error::toolkit(format!("it needs {name}, which was not found")))?;
        Ok(Self {
            identity: programs::identity(&program),
            program,
            args: without_files(args),
            env: env.to_vec(),
            toolkit_dirs: toolkit_dirs.to_vec(),
        })
    }

    /// Makes the step's key depend on these files, or on their absence, and watches them.
    pub(super) fn add_inputs(&mut self, script: &Script, paths: &[PathBuf]) {
        let mut identity = Key::for_purpose("tool inputs").add(self.identity);
        for path in paths {
            let contents = std::fs::read(path).ok();
            if contents.is_some() {
                script.watch(path);
            }
            identity = identity.add(contents.unwrap_or_default());
        }
        self.identity = identity.finish();
    }

    /// Covers the program, its options and the files that they name, but not where the toolkit lies.
    pub(crate) fn key(&self) -> Key {
        self.key_with(&self.args)
    }

    /// Like [`key`](Self::key), with other options in place of its own.
    pub(crate) fn key_with(&self, args: &[impl AsRef<OsStr>]) -> Key {
        let mut key = Key::for_purpose("step").add(self.identity);
        for word in args {
            let mut word = word.as_ref().to_string_lossy().into_owned();
            for dir in &self.toolkit_dirs {
                word = word.replace(dir, "\0");
            }
            key = key.add(word);
        }
        key.finish()
    }

    /// The program with its options, to run in `dir` and behind `wrapper` if there is one.
    pub(crate) fn command(&self, dir: &Path, wrapper: Option<&Path>) -> Command {
        let mut command = self.bare_command(dir, wrapper);
        command.args(&self.args);
        command
    }

    /// Like [`command`](Self::command), without the options.
    pub(crate) fn bare_command(&self, dir: &Path, wrapper: Option<&Path>) -> Command {
        let mut command = Command::new(wrapper.unwrap_or(&self.program));
        if wrapper.is_some() {
            command.arg(&self.program);
        }
        command.current_dir(dir).envs(self.env.iter().cloned());
        command
    }
}

/// The device's or the host's preprocessor.
#[derive(Debug)]
pub(crate) struct PreprocessStep {
    pub(crate) step: Step,
    /// Where users' `-I` and `-D` go among its options.
    includes_position: usize,
    arch: Arch,
}

impl PreprocessStep {
    pub(super) fn new(mut step: Step, arch: Arch) -> Result<Self> {
        let mark = step.args.iter().position(|word| word == INCLUDES_MARK);
        let includes_position = mark
            .ok_or_else(|| Error::toolkit("its `--dryrun` leaves out the include directories"))?;
        step.args.remove(includes_position);
        Ok(Self {
            step,
            includes_position,
            arch,
        })
    }

    /// Its options, with the build's include directories and defines.
    pub(crate) fn args(&self, script: &Script, config: &Config) -> Vec<OsString> {
        let mut args = Vec::from_iter(self.step.args.iter().map(OsString::from));
        let at = self.includes_position;
        args.splice(at..at, config.includes_and_defines(script, self.arch));
        args
    }
}

/// Drops each planned file, with the option that introduces it.
pub(super) fn without_files(args: &[String]) -> Vec<String> {
    let takes_file = |option: &mut String| {
        option == "-o" || option == ">" || option.ends_with("_name") || option.ends_with("_path")
    };
    let mut kept: Vec<String> = Vec::new();
    for word in args {
        let is_output = kept.last().is_some_and(|option| option == "-o");
        if is_output || word.contains(PLANNED_STEM) {
            kept.pop_if(takes_file);
        } else if word != "--gen_module_id_file" {
            // That option would have the front end make up the module's id, which we choose.
            kept.push(word.clone());
        }
    }
    kept
}
