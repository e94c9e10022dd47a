//! Runs cicc, which turns preprocessed text into PTX and leaves the signatures behind.

use super::{
    confirm,
    job::{ModuleJob, compile_error},
    mentions,
    preprocess::{Preprocessed, TEXT_FILE},
    probe::{DEVICE_FILE, Probe, STUB_FILE, file_options},
    signatures::ByProducts,
    stub::Stub,
    unit::{Unit, UnitSource, module_id},
};
use crate::{
    error::{ErrorKind, Result},
    exec::files,
    interface::untyped,
};
use ptx_manifest::{Interface, Json, readers};
use ptx_toolkit::stored;
use std::path::Path;

const PTX_FILE: &str = "unit.ptx";
const INTERMEDIATE_FILE: &str = "unit.ltoir";

#[derive(Clone, Default)]
pub(super) struct FrontEndOutput {
    pub(super) ptx: Vec<u8>,
    /// The [`Interface`] as JSON. Its places, like those in `log`, are lines of the normalised text.
    pub(super) interface: Vec<u8>,
    pub(super) log: String,
    /// What link-time optimisation works on, if that is on.
    pub(super) intermediate: Vec<u8>,
    pub(super) stub: Stub,
}

stored!(FrontEndOutput {
    ptx,
    interface,
    log,
    intermediate,
    stub
});

pub(super) fn run(job: &ModuleJob<'_>, unit: &Unit<'_>) -> Result<FrontEndOutput> {
    match &unit.source {
        UnitSource::Cuda(runs) => job
            .context
            .cache
            .get_or_make(unit.key, || run_cicc(job, &runs[0])),
        UnitSource::Ptx(ptx) => Ok(FrontEndOutput {
            ptx: ptx.text.clone(),
            interface: untyped(&ptx.contents, &unit.file.to_string_lossy()).to_json(),
            ..FrontEndOutput::default()
        }),
    }
}

fn run_cicc(job: &ModuleJob<'_>, source: &Preprocessed<'_>) -> Result<FrontEndOutput> {
    let scratch = job.context.script.new_scratch_dir()?;
    let dir = scratch.path();
    files::write(&dir.join(TEXT_FILE), source.text(job)?)?;

    let optimises_at_link_time = job.plan.config.link_time_optimization;
    let step = &job.tools.plan(source.arch).front_end;
    let mut command = step.command(dir, job.context.wrapper.as_deref());
    command.args(file_options(dir, &module_id(job, source.file))?);
    if optimises_at_link_time {
        command.args(["-olto", INTERMEDIATE_FILE]);
    }
    // sccache takes the third argument from the end for the input.
    command.args([TEXT_FILE, "-o", PTX_FILE]);
    let log = job.context.run(&mut command, dir).map_err(|failure| {
        compile_error(failure, source.file, source.arch, |log| {
            source.output.lines.restore(log)
        })
    })?;

    let ptx = files::read(&dir.join(PTX_FILE))?;
    let contents = readers::ptx::read(&ptx).map_err(|reason| {
        ErrorKind::Compile.with(format!(
            "the PTX of {} for {} cannot be read: {reason}",
            source.file.display(),
            source.arch
        ))
    })?;
    let interface = read_signatures(job, source, dir, &contents)?;
    let mut stub = Stub::default();
    if job.plan.config.launchers {
        stub = Stub::new(files::read(&dir.join(STUB_FILE))?, &interface, &contents);
    }
    let mut intermediate = Vec::new();
    if optimises_at_link_time {
        intermediate = files::read(&dir.join(INTERMEDIATE_FILE))?;
    }
    Ok(FrontEndOutput {
        ptx,
        interface: interface.to_json(),
        log,
        intermediate,
        stub,
    })
}

fn read_signatures(
    job: &ModuleJob<'_>,
    source: &Preprocessed<'_>,
    dir: &Path,
    contents: &readers::Contents,
) -> Result<Interface> {
    let summary = &source.output.summary;
    let by_products = ByProducts {
        device: &files::read_text(&dir.join(DEVICE_FILE))?,
        stub: &files::read_text(&dir.join(STUB_FILE))?,
        mentions_int128: summary.mentions_int128,
        instances: &summary.instances,
        abi: job.tools.plan(source.arch).abi,
    };
    let probe = Probe {
        job,
        file: source.file,
        arch: source.arch,
        module_id: &module_id(job, source.file),
        text: &files::read(&dir.join(TEXT_FILE))?,
    };
    let mut interface = confirm::read_signatures(&probe, &by_products, contents)?;
    mentions::add_aliases(&probe, &summary.mentions, &mut interface)?;
    Ok(interface)
}
