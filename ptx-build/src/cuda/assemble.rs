//! Runs ptxas, which turns PTX into machine code.

use super::{
    job::{ModuleJob, ToolOutput, compile_error},
    resources,
    unit::{Unit, UnitSource},
};
use crate::{
    cpp::demangle,
    error::Result,
    exec::{Failure, files},
};
use ptx_manifest::{Arch, join, readers};
use ptx_toolkit::{Env, IgnoredOption, Key, Options};
use std::collections::BTreeMap;

const PTX_FILE: &str = "unit.ptx";
const CUBIN_FILE: &str = "unit.cubin";

/// Has glibc ask for huge pages, with which ptxas takes up to a tenth less time. cicc gains nothing.
const TUNABLES_VARIABLE: &str = "GLIBC_TUNABLES";
const HUGE_PAGES: &str = "glibc.malloc.hugetlb=1";

/// How many kernels a warning about an ignored option names.
const KERNELS_SHOWN: usize = 4;

/// A file of code in the module's directory.
pub(super) struct Object {
    pub(super) arch: Arch,
    pub(super) name: String,
    /// What the tools said as they made it, with their reports on each kernel's resources.
    pub(super) log: String,
}

/// Assembles the unit's PTX for `arch`, which is in the module's directory.
pub(super) fn run(job: &ModuleJob<'_>, unit: &Unit<'_>, arch: Arch) -> Result<Object> {
    // The PTX itself is the key, since an edit of host code changes the unit but not its PTX.
    let ptx = job.read(&unit.file_name(arch, "ptx"))?;
    let key = Key::for_purpose("assemble")
        .add(&ptx)
        .add(job.tools.plan(arch).assemble.key())
        .finish();
    let cache = job.context.cache;
    let cubin = cache.get_or_make(key, || run_ptxas(job, unit, arch, ptx))?;
    let name = unit.file_name(arch, "cubin");
    job.write(&name, &cubin.bytes)?;
    Ok(Object {
        arch,
        name,
        log: with_source_name(unit, &cubin.log),
    })
}

fn run_ptxas(job: &ModuleJob<'_>, unit: &Unit<'_>, arch: Arch, ptx: Vec<u8>) -> Result<ToolOutput> {
    let scratch = job.context.script.new_scratch_dir()?;
    let dir = scratch.path();
    files::write(&dir.join(PTX_FILE), &ptx)?;
    let ignored_options = warn_of_ignored_options(&job.plan.config.options, &ptx);
    drop(ptx);

    let ptxas = &job.tools.plan(arch).assemble;
    let mut command = ptxas.command(dir, job.context.wrapper.as_deref());
    command.args(["-v", PTX_FILE, "-o", CUBIN_FILE]);
    let tunables = Env::unwatched(TUNABLES_VARIABLE).unwrap_or(HUGE_PAGES.into());
    command.env(TUNABLES_VARIABLE, tunables);
    let outcome = match job.context.run(&mut command, dir) {
        // Budgets are checked against the report, and the disk may have had room again since.
        Ok(log) if !log.ends_with('\n') => {
            Err(Failure::Broken("ptxas's report is cut short".into()))
        }
        outcome => outcome,
    };
    let log = outcome.map_err(|failure| {
        let restore = |log: &str| with_source_name(unit, &resources::without_reports(log));
        compile_error(failure, unit.file, arch, restore)
    })?;
    Ok(ToolOutput {
        bytes: files::read_output(&dir.join(CUBIN_FILE))?,
        log: log + &ignored_options,
    })
}

fn with_source_name(unit: &Unit<'_>, log: &str) -> String {
    let file = unit.file.display();
    let name = match unit.source {
        UnitSource::Cuda(_) => format!("the PTX of {file}"),
        UnitSource::Ptx(_) => file.to_string(),
    };
    log.replace(PTX_FILE, &name)
}

/// ptxas drops some options without a word, depending on each kernel's own directives.
fn warn_of_ignored_options(options: &Options, ptx: &[u8]) -> String {
    if !options.has_launch_bounds() {
        return String::new();
    }
    let entries = readers::ptx::read(ptx)
        .map(|contents| contents.entries)
        .unwrap_or_default();
    let mut affected: BTreeMap<IgnoredOption, Vec<String>> = BTreeMap::new();
    for entry in entries {
        for option in options.ignored_for(&entry.directives) {
            let kernel = format!("`{}`", demangle(&entry.symbol));
            affected.entry(option).or_default().push(kernel);
        }
    }
    let mut warnings = String::new();
    for (IgnoredOption { name, reason }, kernels) in affected {
        let mut shown = join(kernels.iter().take(KERNELS_SHOWN));
        if kernels.len() > KERNELS_SHOWN {
            shown += &format!(" and {} more", kernels.len() - KERNELS_SHOWN);
        }
        warnings += &format!("ptxas ignores {name} for {shown}: {reason}\n");
    }
    warnings
}
