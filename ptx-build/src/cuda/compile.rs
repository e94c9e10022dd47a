//! The order of the steps that make one module.
//!
//! ```text
//! each file and target   each unit     each target         the module
//! preprocess ──────────▶ front end ──▶ assemble ─▶ link ─▶ pack, describe
//! ```
//!
//! `host/` has the steps that a build with launchers adds.

use super::{
    assemble::{self, Object},
    describe::{self, Description, UnitInterface},
    front_end, host,
    job::ModuleJob,
    link, pack,
    pack::Image,
    preprocess::{self, Preprocessed},
    stub::Stub,
    tools::Tools,
    unit::{self, Unit},
};
use crate::{
    artifact::{Artifact, Contents},
    error::{Error, Result},
    exec::{Context, files},
    interface::{Part, merge, untyped},
    plan::{ModulePlan, SourceKind},
};
use ptx_manifest::{Arch, Code, Interface, Json, Suffix, Target, Version, readers};
use ptx_toolkit::Key;
use std::collections::BTreeMap;

/// How many times larger a source is taken to be once its macros and headers are expanded.
const EXPANSION_ESTIMATE: u64 = 8;
/// How many runs of the assembler a run of the front end is taken to cost.
const FRONT_END_COST: u64 = 2;

/// Compiles a module of CUDA C++, of PTX or of one cubin.
pub(crate) fn compile(
    context: &Context<'_>,
    tools: &Tools,
    plan: &ModulePlan<'_>,
) -> Result<Artifact> {
    let job = ModuleJob {
        context,
        tools,
        plan,
        dir: context.script.new_scratch_dir()?,
    };
    let mut artifact = match plan.kind {
        SourceKind::Cuda if plan.config.launchers => compile_with_host_code(&job)?,
        SourceKind::Cuda => compile_cuda(&job)?.artifact,
        SourceKind::Ptx => compile_ptx(&job)?,
        _ => pack_cubin(&job)?,
    };
    artifact.inputs.push(tools.files_named_by_flags().into());
    Ok(artifact)
}

/// A module without its host code.
struct DeviceCode {
    artifact: Artifact,
    /// One for each of its files.
    stubs: Vec<Stub>,
}

fn compile_with_host_code(job: &ModuleJob<'_>) -> Result<Artifact> {
    let scheduler = &job.context.scheduler;
    let (mut device, sources) = scheduler.join(
        &job.plan.name,
        || compile_cuda(job),
        || host::read_sources(job),
    )?;
    host::add_host_code(job, &sources, &device.stubs, &mut device.artifact)?;
    Ok(device.artifact)
}

fn compile_cuda(job: &ModuleJob<'_>) -> Result<DeviceCode> {
    let mut jobs = Vec::new();
    for file in &job.plan.files {
        let weight = files::size(file) * EXPANSION_ESTIMATE;
        jobs.extend(
            job.tools
                .targets
                .read
                .iter()
                .map(|&arch| job.job(arch, weight, (file, arch))),
        );
    }
    let preprocessed = job
        .context
        .scheduler
        .fork(jobs, |&(file, arch)| preprocess::run(job, file, arch))?;
    let units = unit::group(job, preprocessed);
    let mut device = compile_units(job, &units)?;
    let artifact = &mut device.artifact;

    let runs: Vec<&Preprocessed<'_>> = units.iter().flat_map(Unit::preprocessed).collect();
    let logs = runs.iter().map(|run| run.output.log.as_str());
    artifact.warnings = describe::distinct_messages(logs.chain([artifact.warnings.as_str()]));
    for run in runs {
        artifact
            .instances
            .extend(run.output.summary.instances.iter().cloned());
        artifact.inputs.push(run.inputs.clone());
    }
    Ok(device)
}

fn compile_ptx(job: &ModuleJob<'_>) -> Result<Artifact> {
    let ptx = unit::read_ptx(job.plan.file())?;
    let own_arch = ptx.contents.target.arch();
    let targets = &job.tools.targets;
    let mut archs = targets.embedded_archs();
    archs.retain(|arch| arch.has_features_of(own_arch));
    if !archs.is_empty() {
        let unit = Unit::from_ptx(job.plan.file(), ptx, archs);
        return Ok(compile_units(job, &[unit])?.artifact);
    }

    // No target can run it. The module keeps its Rust API, and its launches fail with the reason.
    let interface = untyped_interface(job, &ptx.contents);
    let mut artifact = write_artifact(job, &[], &interface.to_json())?;
    // It is no surprise if `PTX_ARCHS` has narrowed a list that did include it.
    let is_narrowed = targets.embedded_archs().len() != targets.read.len();
    if own_arch.suffix() != Suffix::Plain || !is_narrowed {
        artifact.warnings = format!(
            "{} needs {own_arch}, which is not among the targets, so its kernels will fail at launch",
            job.plan.file().display()
        );
    }
    Ok(artifact)
}

fn pack_cubin(job: &ModuleJob<'_>) -> Result<Artifact> {
    let file = job.plan.file();
    let cubin = files::read(file)?;
    let contents = readers::cubin::read(&cubin).map_err(|reason| {
        Error::input(format!(
            "{} cannot be read as a cubin: {reason}",
            file.display()
        ))
    })?;
    let key = Key::for_purpose("cubin")
        .add(pack::step(job)?.key())
        .add(&cubin)
        .finish();
    let fatbin: Vec<u8> = job.context.cache.get_or_make(key, || {
        let image = Image {
            target: contents.target,
            name: "ready.cubin".into(),
        };
        job.write(&image.name, &cubin)?;
        pack::run(job, vec![image])
    })?;
    let mut artifact = write_artifact(job, &fatbin, &untyped_interface(job, &contents).to_json())?;
    artifact.entry.read_for = vec![contents.target.arch()];
    Ok(artifact)
}

fn untyped_interface(job: &ModuleJob<'_>, contents: &readers::Contents) -> Interface {
    merge(vec![Part {
        archs: vec![contents.target.arch()],
        interface: untyped(contents, &job.plan.file().to_string_lossy()),
    }])
}

/// What one unit gave for all its architectures.
struct CompiledUnit {
    interface: UnitInterface,
    /// Its machine code, or what the linker makes that from.
    objects: Vec<Object>,
    ptx: Vec<Image>,
}

fn compile_units(job: &ModuleJob<'_>, units: &[Unit<'_>]) -> Result<DeviceCode> {
    let cache = job.context.cache;
    let code_key = code_key(job, units)?;
    let description_key = describe::key(job, code_key, units);
    if let Some(description) = cache.get(description_key)
        && let Some(fatbin) = cache.get::<Vec<u8>>(code_key)
    {
        return finish(job, &fatbin, description);
    }

    let jobs = units.iter().map(|unit| {
        let weight = unit.weight() * (FRONT_END_COST + unit.archs.len() as u64);
        job.job(unit.first_arch(), weight, unit)
    });
    let mut interfaces = Vec::new();
    let mut objects = Vec::new();
    let mut images = Vec::new();
    for compiled in job
        .context
        .scheduler
        .fork(jobs, |unit| compile_unit(job, unit))?
    {
        interfaces.push(compiled.interface);
        objects.extend(compiled.objects);
        images.extend(compiled.ptx);
    }

    let cubins = if job.plan.config.relocatable {
        link_objects(job, units, objects, code_key)?
    } else {
        objects.sort_by_key(|object| object.arch);
        objects
    };
    for cubin in &cubins {
        images.push(Image {
            target: Target::new(cubin.arch, Code::Machine),
            name: cubin.name.clone(),
        });
    }
    let fatbin: Vec<u8> = cache.get_or_make(code_key, || pack::run(job, images))?;
    let description = cache.get_or_make(description_key, || {
        describe::run(job, units, &interfaces, &cubins)
    })?;
    finish(job, &fatbin, description)
}

/// Identifies all the module's code.
fn code_key(job: &ModuleJob<'_>, units: &[Unit<'_>]) -> Result<Key> {
    let mut key = Key::for_purpose("module").add(pack::step(job)?.key());
    for unit in units {
        key = key.add(unit.key).add(format!("{:?}", unit.archs));
        for &arch in &unit.archs {
            key = key.add(job.tools.plan(arch).assemble.key());
            if let Some(link) = &job.tools.plan(arch).link {
                key = key.add(link.key());
            }
        }
    }
    Ok(key
        .add(format!("{:?}", job.tools.targets.embedded))
        .finish())
}

fn compile_unit(job: &ModuleJob<'_>, unit: &Unit<'_>) -> Result<CompiledUnit> {
    let targets = &job.tools.targets;
    let front_end = front_end::run(job, unit)?;
    let mut ptx = Vec::new();
    let mut to_assemble = Vec::new();
    for &arch in &unit.archs {
        let name = unit.file_name(arch, "ptx");
        job.write(&name, &unit.ptx_for(&front_end.ptx, arch))?;
        if targets.embeds(arch, Code::Ptx) {
            ptx.push(Image {
                target: unit.ptx_target(arch),
                name,
            });
        }
        if targets.embeds(arch, Code::Machine) {
            to_assemble.push(job.job(arch, unit.weight(), arch));
        }
    }
    drop(front_end.ptx);

    let objects = job.context.scheduler.fork(to_assemble, |&arch| {
        if job.plan.config.link_time_optimization {
            link::wrap_intermediate(job, unit, arch, &front_end.intermediate)
        } else {
            assemble::run(job, unit, arch)
        }
    })?;
    let interface = UnitInterface {
        json: front_end.interface,
        log: front_end.log,
        stub: front_end.stub,
    };
    Ok(CompiledUnit {
        interface,
        objects,
        ptx,
    })
}

/// One cubin for each architecture, from the objects of all files.
fn link_objects(
    job: &ModuleJob<'_>,
    units: &[Unit<'_>],
    objects: Vec<Object>,
    code_key: Key,
) -> Result<Vec<Object>> {
    let mut by_arch: BTreeMap<Arch, Vec<Object>> = BTreeMap::new();
    for object in objects {
        by_arch.entry(object.arch).or_default().push(object);
    }
    let weight = units.iter().map(Unit::weight).sum();
    let jobs = by_arch.keys().map(|&arch| job.job(arch, weight, arch));
    job.context.scheduler.fork(jobs, |&arch| {
        link::run(job, arch, &by_arch[&arch], code_key)
    })
}

fn finish(job: &ModuleJob<'_>, fatbin: &[u8], description: Description) -> Result<DeviceCode> {
    let mut artifact = write_artifact(job, fatbin, &description.interface)?;
    artifact.warnings = description.warnings;
    Ok(DeviceCode {
        artifact,
        stubs: description.stubs,
    })
}

fn write_artifact(job: &ModuleJob<'_>, fatbin: &[u8], interface: &[u8]) -> Result<Artifact> {
    let mut artifact =
        Artifact::write(job.context.script, job.plan, Contents { fatbin, interface })?;
    artifact.entry.read_for = job.tools.targets.read.iter().copied().collect();
    if let Some(fatbin) = &mut artifact.entry.fatbin {
        // Machine code loads on any driver of the toolkit's major version, and on no older one.
        let first_of_major = Version::new(job.tools.toolkit.version.major(), 0);
        fatbin.min_driver = fatbin.min_driver.max(first_of_major);
    }
    Ok(artifact)
}
