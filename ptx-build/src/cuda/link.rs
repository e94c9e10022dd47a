//! Runs nvlink, which joins the files of a relocatable module into one cubin.

use super::{
    assemble::Object,
    job::{ModuleJob, ToolOutput, compile_error},
    nvcc::NvccPlan,
    resources,
    unit::Unit,
};
use crate::{
    error::{Error, Result},
    exec::files,
};
use ptx_manifest::Arch;
use ptx_toolkit::Key;
use std::{
    fs,
    path::{Path, PathBuf},
};

const LINKED_FILE: &str = "linked.cubin";

/// Wraps one file's intermediate code in a fatbin, which is how the linker takes it to optimise.
pub(super) fn wrap_intermediate(
    job: &ModuleJob<'_>,
    unit: &Unit<'_>,
    arch: Arch,
    intermediate: &[u8],
) -> Result<Object> {
    let scratch = job.context.script.new_scratch_dir()?;
    let dir = scratch.path();
    files::write(&dir.join("unit.ltoir"), intermediate)?;
    let mut command = job.tools.plan(arch).pack.command(dir, None);
    command.arg("--create=unit.fatbin");
    command.arg(format!(
        "--image3=kind=nvvm,sm={},file=unit.ltoir",
        arch.short_name()
    ));
    let log = job
        .context
        .run(&mut command, dir)
        .map_err(|failure| compile_error(failure, unit.file, arch, str::to_owned))?;
    let name = unit.file_name(arch, "fatbin");
    job.write(&name, &files::read_output(&dir.join("unit.fatbin"))?)?;
    Ok(Object { arch, name, log })
}

/// Links `objects`, of which there is one for each of the module's files, in their order.
pub(super) fn run(
    job: &ModuleJob<'_>,
    arch: Arch,
    objects: &[Object],
    code_key: Key,
) -> Result<Object> {
    let key = Key::for_purpose("link")
        .add(code_key)
        .add(arch.to_string())
        .finish();
    let cache = job.context.cache;
    let cubin = cache.get_or_make(key, || run_nvlink(job, arch, objects))?;
    let name = format!("linked-{arch}.cubin");
    job.write(&name, &cubin.bytes)?;
    let mut log: String = objects.iter().map(|object| object.log.as_str()).collect();
    log += &cubin.log;
    Ok(Object { arch, name, log })
}

fn run_nvlink(job: &ModuleJob<'_>, arch: Arch, objects: &[Object]) -> Result<ToolOutput> {
    let nvcc_plan = job.tools.plan(arch);
    let step = nvcc_plan
        .link
        .as_ref()
        .ok_or_else(|| Error::toolkit("`nvcc --dryrun` shows no step that links device code"))?;
    let scratch = job.context.script.new_scratch_dir()?;
    let dir = scratch.path();
    let mut command = step.command(dir, None);
    command.arg("-v");
    if job.plan.config.link_time_optimization {
        command
            .args(["-dlto", "-Xptxas=-v", "-nvvmpath"])
            .arg(nvvm_dir(nvcc_plan, dir));
    }
    for object in objects {
        files::write(&dir.join(&object.name), job.read(&object.name)?)?;
        command.arg(&object.name);
    }
    command.args(["-o", LINKED_FILE]);

    let with_source_names = |log: &str| {
        let mut log = resources::without_reports(log);
        for (object, file) in objects.iter().zip(&job.plan.files) {
            log = log.replace(&object.name, &file.to_string_lossy());
        }
        log
    };
    let log = job.context.run(&mut command, dir).map_err(|failure| {
        compile_error(failure, job.plan.name.as_ref(), arch, with_source_names)
    })?;
    Ok(ToolOutput {
        bytes: files::read_output(&dir.join(LINKED_FILE))?,
        log,
    })
}

/// The directory below which the linker finds NVVM's library, which does the optimising.
fn nvvm_dir(nvcc_plan: &NvccPlan, scratch: &Path) -> PathBuf {
    // In an installed toolkit that is the directory of `bin/cicc`.
    let cicc = &nvcc_plan.front_end.program;
    let installed = cicc.ancestors().nth(2).unwrap_or(scratch);
    let toolkit = Path::new(&nvcc_plan.toolkit_prefix);
    if !installed.join("lib64").exists() && link_wheels_nvvm(toolkit, scratch).is_some() {
        return ".".into();
    }
    installed.into()
}

/// NVIDIA's wheels keep the library elsewhere, so `scratch` gets a `lib64` with a link to it.
#[cfg(unix)]
fn link_wheels_nvvm(toolkit: &Path, scratch: &Path) -> Option<()> {
    let library = file_starting_with(&toolkit.join("lib"), "libnvvm.so")?;
    fs::create_dir(scratch.join("lib64")).ok()?;
    std::os::unix::fs::symlink(library, scratch.join("lib64/libnvvm.so")).ok()
}

/// NVIDIA's wheels keep the library elsewhere, so `scratch` gets a `bin` with a link to it.
#[cfg(not(unix))]
fn link_wheels_nvvm(toolkit: &Path, scratch: &Path) -> Option<()> {
    let dir = toolkit.join("bin").join(std::env::consts::ARCH);
    let library = file_starting_with(&dir, "nvvm64_")?;
    let link = scratch.join("bin").join(library.file_name()?);
    fs::create_dir(scratch.join("bin")).ok()?;
    // A symbolic link takes a privilege, and a hard one cannot lead to another drive.
    fs::hard_link(&library, &link)
        .or_else(|_| fs::copy(&library, &link).map(drop))
        .ok()
}

fn file_starting_with(dir: &Path, prefix: &str) -> Option<PathBuf> {
    let mut entries = fs::read_dir(dir).ok()?.flatten();
    let found = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(prefix))?;
    Some(found.path())
}
