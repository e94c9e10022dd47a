//! The order of the steps for a file that is split: cut, check, compile each part, and join.

use super::{
    excerpts::{estimate_cost, parts_of},
    externals::{Externals, Obstacle, obstacle_between},
    partition::CostEstimate,
    whole::WholeReading,
};
use crate::{
    cuda::{
        cicc::CiccError,
        code::{self, Packed},
        describe::Description,
        front_end::{self, FrontEndOutput},
        job::ModuleJob,
        preprocess::Preprocessed,
        probe::FIRST_WITH_SYNTAX_ONLY,
        ptx_text,
        unit::{self, Unit, UnitSource},
    },
    error::Result,
    exec::messages_in,
    interface::merge,
};
use ptx_manifest::{Arch, Part};
use ptx_toolkit::Key;
use std::collections::HashMap;

/// How a step ended. An obstacle is no error, since the file can still be compiled whole.
enum Step<T> {
    Done(T),
    Blocked(Obstacle),
}

struct CompiledPart {
    code: Packed,
    units: Vec<UnitOfPart>,
}

struct UnitOfPart {
    archs: Vec<Arch>,
    externals: Externals,
}

/// The whole file, as the front end reads it for one unit.
struct WholeUnit {
    arch: Arch,
    reading: WholeReading,
    warnings: Vec<String>,
}

/// The parts' fatbins one after another, with one description of them all.
///
/// `runs` has one file's text for each target. There is no result if it is to be compiled whole.
pub(in crate::cuda) fn compile(
    job: &ModuleJob<'_>,
    runs: &[Preprocessed<'_>],
) -> Result<Option<Packed>> {
    let scheduler = &job.context.scheduler;
    let each_target = runs.iter().map(|run| job.coordinator(run));
    let by_target = scheduler.fork(each_target, |run| estimate_cost(job, run))?;
    let cost = by_target
        .into_iter()
        .fold(CostEstimate::default(), CostEstimate::join);
    if !cost.is_heavy {
        return Ok(None);
    }
    let stay_whole = |obstacle: Obstacle| {
        let warning = format!("{} is not split, as {obstacle}", job.plan.file().display());
        job.context.script.warn(&warning);
        Ok(None)
    };
    if job.tools.toolkit.version < FIRST_WITH_SYNTAX_ONLY {
        return stay_whole(Obstacle::CannotCompare);
    }

    let (whole, outcomes) = scheduler.join(
        job.coordinator(|| read_whole(job, runs)),
        job.coordinator(|| compile_parts(job, runs, &cost.kernels)),
    )?;
    // Compiling the whole file reports the fault.
    if whole.iter().any(|unit| !unit.reading.compiles) {
        return Ok(None);
    }
    match join(outcomes, &whole)? {
        Step::Done(packed) => Ok(Some(packed)),
        Step::Blocked(obstacle) => stay_whole(obstacle),
    }
}

fn read_whole(job: &ModuleJob<'_>, runs: &[Preprocessed<'_>]) -> Result<Vec<WholeUnit>> {
    let units = unit::group(job, runs.to_vec());
    let jobs = units.iter().filter_map(|unit| match &unit.source {
        UnitSource::Cuda(run) => Some(job.job(run.arch, unit.weight(), (run, unit.key))),
        UnitSource::Ptx(_) => None,
    });
    job.context.scheduler.fork(jobs, |&(run, unit_key)| {
        let reading = WholeReading::of(job, run, unit_key)?;
        Ok(WholeUnit {
            arch: run.arch,
            warnings: messages_in(&run.output.lines.restore(&reading.log)).collect(),
            reading,
        })
    })
}

fn compile_parts(
    job: &ModuleJob<'_>,
    runs: &[Preprocessed<'_>],
    heavy_kernels: &[String],
) -> Result<Vec<Step<CompiledPart>>> {
    let scheduler = &job.context.scheduler;
    let each_target = runs.iter().map(|run| job.coordinator(run));
    let parts_by_target = scheduler.fork(each_target, |run| parts_of(job, run, heavy_kernels))?;
    let part_count = parts_by_target[0].len();
    let has_code = |&index: &usize| {
        let has_kernels = |parts: &Vec<Preprocessed<'_>>| parts[index].output.summary.weight > 0;
        index == 0 || parts_by_target.iter().any(has_kernels)
    };
    let weight = |index: usize| parts_by_target[0][index].output.summary.weight;
    let jobs = (0..part_count)
        .filter(has_code)
        .map(|index| job.coordinator(index).leading_to(weight(index)));
    scheduler.fork(jobs, |&index| {
        let runs = parts_by_target.iter().map(|parts| parts[index].clone());
        compile_part(job, runs.collect())
    })
}

fn compile_part(whole: &ModuleJob<'_>, runs: Vec<Preprocessed<'_>>) -> Result<Step<CompiledPart>> {
    let job = &ModuleJob {
        dir: whole.context.script.new_scratch_dir()?,
        ..*whole
    };
    let units = unit::group(job, runs);
    let jobs = units.iter().map(|unit| code::front_end_job(job, unit));
    let checked = job.context.scheduler.fork(jobs, |unit| check(job, unit))?;
    if let Some(obstacle) = checked.iter().find_map(|unit| unit.externals.obstacle()) {
        return Ok(Step::Blocked(obstacle));
    }

    let code = code::compile(job, &units, None, |unit| {
        match &checked[unit.index].output {
            Some(output) => Ok(output.clone()),
            None => front_end::run(job, unit),
        }
    })?;
    let units = units
        .into_iter()
        .zip(checked)
        .map(|(unit, checked)| UnitOfPart {
            archs: unit.archs,
            externals: checked.externals,
        });
    Ok(Step::Done(CompiledPart {
        code,
        units: units.collect(),
    }))
}

struct CheckedUnit {
    externals: Externals,
    /// What the front end gave, unless `externals` came from the cache.
    output: Option<FrontEndOutput>,
}

fn check(job: &ModuleJob<'_>, unit: &Unit<'_>) -> Result<CheckedUnit> {
    let cache = job.context.cache;
    let key = Key::for_purpose("externals").add(unit.key).finish();
    if let Some(externals) = cache.get(key) {
        return Ok(CheckedUnit {
            externals,
            output: None,
        });
    }
    // If the fault is the user's, compiling the whole file reports it.
    let output = match front_end::run(job, unit) {
        Ok(output) => Some(output),
        Err(CiccError::Rejected { .. }) => None,
        Err(CiccError::Failed(error)) => return Err(error),
    };
    let externals = output
        .as_ref()
        .map(|output| Externals::of(&output.ptx, &output.digests))
        .unwrap_or_default();
    cache.put(key, &externals);
    Ok(CheckedUnit { externals, output })
}

fn join(outcomes: Vec<Step<CompiledPart>>, whole: &[WholeUnit]) -> Result<Step<Packed>> {
    let mut compiled = Vec::new();
    for outcome in outcomes {
        match outcome {
            Step::Done(part) => compiled.push(part),
            Step::Blocked(obstacle) => return Ok(Step::Blocked(obstacle)),
        }
    }

    let mut fatbin = Vec::new();
    let mut parts = Vec::new();
    let mut ptx_texts = Vec::new();
    let mut interfaces = Vec::new();
    let mut warnings = Vec::from_iter(whole.iter().flat_map(|unit| &unit.warnings).cloned());
    let mut units = Vec::new();
    let mut archs_of_kernels = HashMap::new();
    for part in compiled {
        let interface = part.code.description.interface.into_interface()?;
        // A library's header can put the same kernel into every part. The first of them serves.
        let known_before = archs_of_kernels.len();
        for item in interface.kernels.iter().map(|kernel| &kernel.item) {
            let first = archs_of_kernels
                .entry(item.symbol.clone())
                .or_insert_with(|| item.archs.clone());
            if *first != item.archs {
                return Ok(Step::Blocked(Obstacle::PartDependsOnTarget(
                    item.name.clone(),
                )));
            }
        }

        let start = fatbin.len();
        fatbin.extend_from_slice(&part.code.fatbin);
        fatbin.resize(fatbin.len().next_multiple_of(Part::ALIGNMENT as usize), 0);
        parts.push(Part {
            size: (fatbin.len() - start) as u64,
            kernels: archs_of_kernels.len() - known_before,
        });
        interfaces.push(interface);
        ptx_texts.extend(part.code.ptx_text);
        warnings.extend_from_slice(&part.code.description.warnings);
        units.extend(part.units);
    }

    let interface = merge(interfaces);
    for WholeUnit { arch, reading, .. } in whole {
        // Targets that share the whole text share each part's too, so one of them speaks for all.
        let for_target = units.iter().filter(|unit| unit.archs.contains(arch));
        let externals = Vec::from_iter(for_target.map(|unit| &unit.externals));
        let digests = externals.iter().flat_map(|part| &part.digests);
        let obstacle = obstacle_between(&interface, &externals);
        if let Some(obstacle) = obstacle.or_else(|| reading.difference(digests)) {
            return Ok(Step::Blocked(obstacle));
        }
    }
    let description = Description {
        interface: interface.into(),
        warnings,
        stubs: Vec::new(),
    };
    Ok(Step::Done(Packed {
        fatbin,
        description,
        parts,
        ptx_text: ptx_text::join(&ptx_texts),
    }))
}
