//! Runs cicc, which turns preprocessed text into PTX and leaves the signatures behind.

use super::{
    job::{ModuleJob, compile_error},
    preprocess::{Preprocessed, TEXT_FILE},
    signatures::{self, ByProducts},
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
const MODULE_ID_FILE: &str = "unit.id";
const INTERMEDIATE_FILE: &str = "unit.ltoir";
const STUB_FILE: &str = "unit.cudafe1.stub.c";
const DEVICE_FILE: &str = "unit.cudafe1.gpu";

/// The options that name files. The names are the same for every source, as some reach the code.
const FILE_OPTIONS: [[&str; 2]; 7] = [
    ["--orig_src_file_name", "ptx_unit.cu"],
    ["--orig_src_path_name", "ptx_unit.cu"],
    ["--include_file_name", "unit.fatbin.c"],
    ["--module_id_file_name", MODULE_ID_FILE],
    ["--gen_c_file_name", "unit.cudafe1.c"],
    ["--stub_file_name", STUB_FILE],
    ["--gen_device_file_name", DEVICE_FILE],
];

#[derive(Default)]
pub(super) struct FrontEndOutput {
    pub(super) ptx: Vec<u8>,
    /// The [`Interface`] as JSON. Its places, like those in `log`, are lines of the normalised text.
    pub(super) interface: Vec<u8>,
    pub(super) log: String,
    /// What link-time optimisation works on, if that is on.
    pub(super) intermediate: Vec<u8>,
}

stored!(FrontEndOutput {
    ptx,
    interface,
    log,
    intermediate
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
    source.move_text_to(job, dir)?;
    files::write(&dir.join(MODULE_ID_FILE), module_id(job, source.file))?;

    let optimises_at_link_time = job.plan.config.link_time_optimization;
    let step = &job.tools.plan(source.arch).front_end;
    let mut command = step.command(dir, job.context.wrapper.as_deref());
    command.args(FILE_OPTIONS.as_flattened());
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
    let interface = read_signatures(job, source, dir, &ptx)?.to_json();
    let mut intermediate = Vec::new();
    if optimises_at_link_time {
        intermediate = files::read(&dir.join(INTERMEDIATE_FILE))?;
    }
    Ok(FrontEndOutput {
        ptx,
        interface,
        log,
        intermediate,
    })
}

fn read_signatures(
    job: &ModuleJob<'_>,
    source: &Preprocessed<'_>,
    dir: &Path,
    ptx: &[u8],
) -> Result<Interface> {
    let contents = readers::ptx::read(ptx).map_err(|reason| {
        ErrorKind::Compile.with(format!(
            "the PTX of {} for {} cannot be read: {reason}",
            source.file.display(),
            source.arch
        ))
    })?;
    let summary = &source.output.summary;
    let text = summary
        .mentions_int128
        .then(|| files::read_text(&dir.join(TEXT_FILE)))
        .transpose()?;
    let by_products = ByProducts {
        device: &files::read_text(&dir.join(DEVICE_FILE))?,
        stub: &files::read_text(&dir.join(STUB_FILE))?,
        source_with_int128: text.as_deref(),
        instances: &summary.instances,
        abi: job.tools.plan(source.arch).abi,
    };
    Ok(signatures::read(&by_products, &contents))
}
