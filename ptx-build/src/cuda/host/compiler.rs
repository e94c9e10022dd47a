//! Runs the host compiler with the options that nvcc would give it.

use crate::{
    cuda::{
        job::{ModuleJob, ToolOutput, host_error},
        nvcc::HostPlan,
        probe::OpenQuestions,
    },
    error::{Error, Result},
    exec::{Failure, Script, files, msvc},
};
use ptx_manifest::Arch;
use ptx_toolkit::Key;
use std::{ffi::OsString, path::Path, process::Command};

const SOURCE_FILE: &str = "unit.cpp";
const OUTPUT_FILE: &str = "unit.out";

/// The code may end up in a shared library, and rustc's linker reads no compiler's own format.
/// With a section for each function, the linker drops what the program does not call.
const GNU_OPTIONS: [&str; 4] = [
    "-fPIC",
    "-fno-lto",
    "-ffunction-sections",
    "-fdata-sections",
];

pub(super) struct HostCompiler<'a> {
    pub(super) job: &'a ModuleJob<'a>,
    pub(super) plan: &'a HostPlan,
    /// The target whose plan that is.
    pub(super) arch: Arch,
    pub(super) is_msvc: bool,
    args: Vec<OsString>,
}

impl<'a> HostCompiler<'a> {
    pub(super) fn new(job: &'a ModuleJob<'a>) -> Result<Self> {
        let arch = job.tools.host_arch();
        let Some(plan) = &job.tools.plan(arch).host else {
            return Err(Error::toolkit(
                "`nvcc --dryrun` shows no step that compiles host code",
            ));
        };
        let is_msvc = job.tools.any_plan().abi.microsoft;
        let planned = plan.compile.args.iter().filter(|word| *word != "-c");
        let mut args = Vec::from_iter(planned.map(OsString::from));
        if is_msvc {
            let is_static = Script::links_c_runtime_statically();
            args.push(if is_static { "/MT" } else { "/MD" }.into());
            // MSVC otherwise assumes that no `extern "C"` function throws.
            args.extend(["/EHc-", "/bigobj"].map(OsString::from));
        } else {
            args.extend(GNU_OPTIONS.map(OsString::from));
        }
        Ok(Self {
            job,
            plan,
            arch,
            is_msvc,
            args,
        })
    }

    /// Covers the compiler behind any wrapper, and its options.
    pub(super) fn key(&self) -> Key {
        Key::for_purpose("host compiler")
            .add(self.plan.compile.key_with(&self.args))
            .add(self.job.tools.search_path.key)
            .finish()
    }

    /// The line that starts a file of our own C++, for which the user's warning flags are not meant.
    pub(super) fn marker(&self, file: &str) -> String {
        if self.is_msvc {
            format!("\n#line 1 \"{file}\"\n")
        } else {
            format!("\n# 1 \"{file}\" 3\n")
        }
    }

    /// The [`marker`](Self::marker) of text whose place does not matter.
    pub(super) fn own_text_marker(&self) -> String {
        self.marker("ptx_launchers")
    }

    /// Compiles `text`, which may include the files in `dir`. Errors are reported for `file`.
    ///
    /// Those of the `added` questions that do not compile are dropped, at the cost of another run.
    pub(super) fn compile(
        &self,
        text: &[u8],
        added: &mut OpenQuestions<'_>,
        dir: &Path,
        file: &Path,
    ) -> Result<ToolOutput> {
        let output = files::as_argument(&dir.join(OUTPUT_FILE));
        let questions = added.text(|file| self.marker(file));
        let mut command = self.command(&[text, questions.as_bytes()].concat(), dir)?;
        if self.is_msvc {
            let mut option = OsString::from("-Fo");
            option.push(&output);
            command.arg("-c").arg(option);
        } else {
            command.args(["-c", "-o"]).arg(&output);
        }
        let log = match self.job.context.run(&mut command, dir) {
            Ok(log) if self.is_msvc => msvc::without_source_name(&log),
            Ok(log) => log,
            Err(Failure::Refused(log)) if added.drop_blamed(&log) => {
                return self.compile(text, added, dir, file);
            }
            Err(failure) => return Err(host_error(failure, file)),
        };
        Ok(ToolOutput {
            bytes: files::read(&output)?,
            log,
        })
    }

    /// Like [`compile`](Self::compile), but gives the preprocessed text.
    pub(super) fn preprocess(&self, text: &[u8], dir: &Path, file: &Path) -> Result<Vec<u8>> {
        let output = dir.join(OUTPUT_FILE);
        let mut command = self.command(text, dir)?;
        let outcome = self.job.context.run_into(command.arg("-E"), dir, &output);
        outcome.map_err(|failure| host_error(failure, file))?;
        files::read(&output)
    }

    fn command(&self, text: &[u8], dir: &Path) -> Result<Command> {
        let source = dir.join(SOURCE_FILE);
        files::write(&source, text)?;
        // It runs in the package, where the paths in the text and in the user's flags start.
        let root = &self.job.context.script.root;
        let mut command = self.plan.compile.bare_command(root, None);
        command.args(&self.args).arg(files::as_argument(&source));
        Ok(command)
    }
}
