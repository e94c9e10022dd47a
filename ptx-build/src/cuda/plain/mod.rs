//! Compiles a module with nvcc's documented options alone, for a toolkit whose steps we cannot run.
//!
//! Nothing is cached or split. Types come from a bundle, and otherwise PTX gives only sizes.

mod bundled;
mod run;
mod trial;

pub(super) use run::{CompiledFile, pack, prerequisites};
pub(super) use trial::try_steps;

use super::{compile::write_artifact, host, job::ModuleJob, tools::Tools};
use crate::{
    artifact::Artifact,
    error::{Error, Result},
    exec::{Context, files, messages_in},
    interface::{merge, untyped},
    plan::{CharSign, ModulePlan},
};
use ptx_manifest::{Interface, Json, decode_text};

pub(crate) const PLAIN_VARIABLE: &str = "PTX_PLAIN_NVCC";

/// Why a build uses plain nvcc.
#[derive(Clone)]
pub(crate) enum Plain {
    /// The variable is set, so the user knows that less is checked.
    Asked,
    /// Its steps cannot be followed, for this reason. Nothing may be checked less.
    Forced(Error),
}

/// Compiles a module of source text. `bundled` is what a bundle that matches it has.
pub(crate) fn compile(
    context: &Context<'_>,
    tools: &Tools,
    plan: &ModulePlan<'_>,
    bundled: Option<&Interface>,
) -> Result<Artifact> {
    let script = context.script;
    let job = &ModuleJob {
        context,
        tools,
        plan,
        dir: script.new_scratch_dir()?,
    };
    let is_asked = matches!(tools.plain, Some(Plain::Asked));
    let numbered = plan.files.iter().enumerate();
    let jobs = numbered.map(|file| job.job(tools.host_arch(), files::size(file.1), file));
    let compile_file = |&(position, file): &(_, &std::path::PathBuf)| {
        CompiledFile::new(run::Nvcc::new(job, file, position)?)
    };
    let files = context.scheduler.fork(jobs, compile_file)?;
    let linked = run::link(job, &files)?;
    let fatbin = run::fatbin_in(job, linked.as_ref().unwrap_or(&files[0].output))?;

    let mut interfaces = Vec::new();
    for file in &files {
        for ptx in &file.ptx {
            let mut interface = untyped(&ptx.contents, "");
            interface.items_mut().for_each(|item| item.location = None);
            interface.templates = file.templates.clone();
            interfaces.push(interface);
        }
    }
    let mut interface = merge(interfaces);
    let kernels = &mut interface.kernels;
    kernels.retain(|kernel| !kernel.item.name.starts_with(host::ANCHOR_KERNEL));
    interface.long_has_32_bits = tools.any_plan().abi.microsoft;
    interface.launchers = files
        .iter()
        .flat_map(|file| file.launchers.clone())
        .collect();
    if let Some(bundled) = bundled {
        bundled::add_types(&mut interface, bundled, is_asked);
    }

    let mut artifact = write_artifact(job, fatbin, &interface.to_json())?;
    let oldest = tools.targets.embedded_archs().first().copied();
    let mut texts = files[0].ptx.iter().filter(|_| plan.config.ptx_text);
    let text = texts.find(|ptx| Some(ptx.contents.target.arch()) == oldest);
    let text = text.map(|ptx| decode_text(&ptx.text).replace('\r', ""));
    artifact.add_ptx_text(script, text.as_deref())?;
    artifact.char_sign = Some(CharSign::of_target());
    for file in &files {
        artifact.warnings.extend(messages_in(&file.log));
        artifact.instances.extend(file.instances.iter().cloned());
    }
    if plan.config.launchers {
        host::add_plain_objects(
            job,
            &files,
            linked.as_deref(),
            fatbin,
            &interface,
            &mut artifact,
        )?;
    }
    Ok(artifact)
}
