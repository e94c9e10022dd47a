//! A file's host code: preprocessed, and then translated by cudafe++ into plain C++.
//!
//! Unlike device code it keeps its real lines, which the host compiler's messages and a debugger
//! then show.

use super::declared::Declared;
use crate::{
    cpp::{items::c_functions, lexer::Lexer, users_lines, with_real_places},
    cuda::{
        job::{ModuleJob, host_error},
        nvcc::HostPlan,
        preprocess,
        probe::STUB_FILE,
        unit::module_id,
    },
    error::{Error, Result},
    exec::{Inputs, Tracked, files},
};
use ptx_manifest::decode_text;
use ptx_toolkit::{Key, TempDir, stored};
use std::{
    ffi::OsString,
    path::Path,
    sync::{Arc, OnceLock},
};

const TEXT_FILE: &str = "host.ii";
const TRANSLATED_FILE: &str = "host.cpp";
const MODULE_ID_FILE: &str = "host.id";

/// What is cached of a run of the preprocessor. The text is needed only if a later step must run.
pub(super) struct Summary {
    text_key: Key,
    pub(super) launchers: Vec<Declared>,
    pub(super) log: String,
}

stored!(Summary {
    text_key,
    launchers,
    log
});

/// The host code of one file.
pub(super) struct HostSource<'a> {
    pub(super) file: &'a Path,
    pub(super) summary: Summary,
    pub(super) inputs: Arc<Inputs>,
    /// Identifies what [`translated`](Self::translated) gives.
    pub(super) key: Key,
    /// The directory that holds [`TEXT_FILE`], unless the summary came from the cache.
    text_dir: Option<TempDir>,
    translated: OnceLock<Translated>,
}

pub(super) struct Translated {
    /// It includes [`STUB_FILE`] at its end.
    pub(super) text: Vec<u8>,
    pub(super) log: String,
}

impl<'a> HostSource<'a> {
    pub(super) fn preprocess(job: &ModuleJob<'_>, plan: &HostPlan, file: &'a Path) -> Result<Self> {
        let settings = Key::for_purpose("preprocess host code")
            .add(plan.preprocess.key())
            .add_all(arguments(job, plan, file));
        let mut text_dir = None;
        let search_path = &job.tools.search_path;
        let tracker = &job.context.tracker;
        let tracked = tracker.get_or_run(settings, file, search_path, || {
            let dir = text_dir.insert(job.context.script.new_scratch_dir()?);
            run_preprocessor(job, plan, file, dir.path())
        })?;
        let key = Key::for_purpose("translate")
            .add(plan.translate.key())
            .add(tracked.value.text_key)
            .add(module_id(job, file))
            .finish();
        Ok(Self {
            file,
            summary: tracked.value,
            inputs: tracked.inputs,
            key,
            text_dir,
            translated: OnceLock::new(),
        })
    }

    /// The plain C++, which is made on the first call. It is not cached, as what is made of it is.
    pub(super) fn translated(&self, job: &ModuleJob<'_>, plan: &HostPlan) -> Result<&Translated> {
        if let Some(translated) = self.translated.get() {
            return Ok(translated);
        }
        let translated = match &self.text_dir {
            Some(dir) => self.run_cudafe(job, plan, dir.path())?,
            None => {
                let dir = job.context.script.new_scratch_dir()?;
                let again = run_preprocessor(job, plan, self.file, dir.path())?;
                if again.value.text_key != self.summary.text_key {
                    return Err(Error::input(format!(
                        "{} or a header changed while it was compiled; build again",
                        self.file.display()
                    )));
                }
                self.run_cudafe(job, plan, dir.path())?
            }
        };
        Ok(self.translated.get_or_init(|| translated))
    }

    fn run_cudafe(&self, job: &ModuleJob<'_>, plan: &HostPlan, dir: &Path) -> Result<Translated> {
        files::write(&dir.join(MODULE_ID_FILE), module_id(job, self.file))?;
        let mut command = plan.translate.command(dir, None);
        command
            .args(["--orig_src_file_name", "ptx_unit.cu"])
            .args(["--orig_src_path_name", "ptx_unit.cu"])
            .args(["--module_id_file_name", MODULE_ID_FILE])
            .args(["--gen_c_file_name", TRANSLATED_FILE])
            .args(["--stub_file_name", STUB_FILE])
            .arg(TEXT_FILE);
        let outcome = job.context.run(&mut command, dir);
        Ok(Translated {
            log: outcome.map_err(|failure| host_error(failure, self.file))?,
            text: files::read(&dir.join(TRANSLATED_FILE))?,
        })
    }
}

fn arguments(job: &ModuleJob<'_>, plan: &HostPlan, file: &Path) -> Vec<OsString> {
    let options = plan.preprocessor_args(job.context.script, job.plan.config);
    preprocess::with_source(job, options, file)
}

/// Leaves the text in `dir`.
fn run_preprocessor(
    job: &ModuleJob<'_>,
    plan: &HostPlan,
    file: &Path,
    dir: &Path,
) -> Result<Tracked<Summary>> {
    let args = arguments(job, plan, file);
    let refusal = |failure| host_error(failure, file);
    let raw = preprocess::run_raw(job, &plan.preprocess, &args, file, dir, refusal)?;
    let text = with_real_places(&raw.text, None);
    files::write(&dir.join(TEXT_FILE), &text)?;

    let users_text = users_lines(&raw.text, &job.tools.any_plan().toolkit_prefix);
    let users_text = with_real_places(&users_text, None);
    let users_text = decode_text(&users_text);
    let tokens: Vec<_> = Lexer::new(&users_text).collect();
    let summary = Summary {
        text_key: Key::of(&text),
        launchers: c_functions(&tokens).iter().map(Declared::new).collect(),
        log: raw.log,
    };
    Ok(Tracked {
        value: summary,
        inputs: raw.inputs,
    })
}
