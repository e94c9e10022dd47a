//! One run, from the builds' settings to the manifest.

use crate::{
    Arch, Output, budgets,
    bundle::{Bundle, Record, Task},
    cargo::{Script, lock},
    clangd,
    compile::{Context, ModuleJob},
    config::Config,
    cpu,
    error::{Error, ErrorKind, Result},
    jobs::Queue,
    output::{self, Finished},
    plan::{self, Kind, Wishes},
    prepare::{Prepared, is_check_only, load_tools, prepare},
};
use ptx_toolkit::Cache;
use std::collections::BTreeSet;

pub(crate) fn build(script: &Script, configs: &[&Config]) -> Result<Output> {
    let cache = Cache::from_env().map_err(Error::input)?;
    let plans = configs
        .iter()
        .map(|config| plan::modules(script, config))
        .collect::<Result<Vec<_>>>()?;
    output::check_names(script, plans.iter().flatten())?;
    std::fs::create_dir_all(script.dir()).map_err(Error::io("create", &script.dir()))?;
    remove_leftovers(script);
    if let Some(variable) = is_check_only(script)? {
        script.warn(&format!(
            "{variable} is set, so kernels are not compiled and every launch will fail"
        ));
    }

    let builds = configs
        .iter()
        .zip(plans)
        .map(|(config, plans)| prepare(script, &cache, config, plans));
    let builds = builds.collect::<Result<Vec<_>>>()?;
    let context = Context::new(script, &cache)?;
    let compiled =
        compile_for_gpus(&context, &builds).and_then(|()| compile_for_cpus(&context, &builds));
    cache.trim();
    compiled?;

    let mut warned = BTreeSet::new();
    let finished = builds
        .iter()
        .map(|build| finish(script, build, &mut warned))
        .collect::<Result<Vec<_>>>()?;
    output::publish(script, finished.into_iter().flatten())
}

/// A run that was killed leaves its scratch folders behind.
fn remove_leftovers(script: &Script) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| _ = std::fs::remove_dir_all(script.scratch()));
}

fn compile_for_gpus(context: &Context<'_>, builds: &[Prepared<'_>]) -> Result<()> {
    let mut jobs = Vec::new();
    for (build, tools) in builds
        .iter()
        .filter_map(|build| Some((build, build.tools.as_ref()?)))
    {
        for (plan, result) in build
            .modules
            .iter()
            .filter(|(_, result)| lock(result).is_none())
        {
            jobs.push(ModuleJob::new(context, plan, tools, result)?);
        }
    }
    let queue = Queue::default();
    jobs.iter().for_each(|job| job.start(&queue));
    queue.run(&context.runner)
}

/// These come second because their entry points are written from the signatures.
fn compile_for_cpus(context: &Context<'_>, builds: &[Prepared<'_>]) -> Result<()> {
    let queue = Queue::default();
    for (build, compiler) in builds
        .iter()
        .filter_map(|build| Some((build, build.cpu.as_ref()?)))
    {
        for (plan, result) in build
            .modules
            .iter()
            .filter(|(plan, _)| plan.kind == Kind::Cuda)
        {
            let weight = plan.files[0].metadata().map_or(0, |file| file.len());
            queue.add(weight, format!("{} for the CPU", plan.name), move |_| {
                lock(result)
                    .as_mut()
                    .map_or(Ok(()), |built| cpu::compile(context, compiler, plan, built))
            });
        }
    }
    queue.run(&context.runner)
}

/// Checks one build's modules against its settings, and passes on their warnings.
fn finish<'a>(
    script: &Script,
    build: &'a Prepared<'a>,
    warned: &mut BTreeSet<String>,
) -> Result<Vec<Finished<'a>>> {
    let (config, mut modules) = (build.config, Vec::new());
    let bundle = config
        .prebuilt
        .as_ref()
        .filter(|_| Task::current(&script.env) == Task::Write);
    let mut missing = BTreeSet::from_iter(&config.instances);
    for (plan, result) in &build.modules {
        let built = lock(result)
            .take()
            .ok_or_else(|| ErrorKind::Compile.with(format!("`{}` was not built", plan.name)))?;
        budgets::enforce(script, config, &built)?;
        missing.retain(|instance| !built.module.check_only && !built.instances.contains(*instance));
        // Modules that share a header share its warnings.
        built
            .warnings
            .split("\n\n")
            .filter(|warning| warned.insert(warning.to_string()))
            .for_each(|warning| script.warn(warning));
        let record = bundle.filter(|_| plan.kind.needs_toolkit()).map(|dir| {
            Record::new(script, plan, &built).map(|record| (script.relative(dir), record))
        });
        let commands = build
            .tools
            .as_ref()
            .map_or(vec![], |tools| clangd::commands(script, plan, tools));
        modules.push(Finished {
            plan,
            record: record.transpose()?,
            built,
            commands,
        });
    }
    missing.first().map_or(Ok(modules), |instance| {
        Err(Error::input(format!(
            "cannot instantiate `{instance}`: no source of this build has a `__global__` template of that name; check it and its namespace"
        )))
    })
}

pub(crate) fn resolved_archs(script: &Script, config: &Config) -> Result<Vec<Arch>> {
    let wishes = Wishes::new(&script.env, config)?;
    let as_written = || Ok(wishes.select(&[], |_| true)?.embedded_archs());
    if !wishes.needs_toolkit() {
        return as_written();
    }
    let bundle = config
        .prebuilt
        .as_ref()
        .filter(|_| Task::current(&script.env) != Task::Write)
        .map(|dir| Bundle::open(script, dir))
        .transpose()?;
    let records = bundle.iter().flat_map(Bundle::records);
    let bundled = BTreeSet::from_iter(
        records
            .flat_map(|record| record.module.targets())
            .map(|target| target.arch()),
    );
    let (cache, check_only) = (
        Cache::from_env().map_err(Error::input)?,
        is_check_only(script)?.is_some(),
    );
    match (!check_only).then(|| load_tools(script, &cache, config, &wishes)) {
        Some(Ok((_, selection))) => Ok(selection.embedded_archs()),
        Some(Err(error)) if bundled.is_empty() || error.kind() != ErrorKind::Toolkit => Err(error),
        _ if bundled.is_empty() => as_written(),
        _ => Ok(bundled.into_iter().collect()),
    }
}
