//! One run, from the builds' settings to the manifest.

use crate::{
    Arch, Output, budgets,
    cargo::{Script, lock},
    clangd,
    compile::{Context, ModuleJob, adopt_fatbin},
    config::Config,
    error::{Error, ErrorKind, Result},
    jobs::Queue,
    output::{self, Built},
    plan::{self, Kind, ModulePlan, Selection, Wishes},
    toolkit::Toolkit,
};
use ptx_toolkit::Cache;
use std::{collections::BTreeSet, sync::Mutex};

/// One build's modules, and the tools for those that must be compiled.
struct Planned<'a> {
    config: &'a Config,
    modules: Vec<(ModulePlan<'a>, Mutex<Option<Built>>)>,
    tools: Option<(Toolkit<'a>, Selection)>,
}

pub(crate) fn build(script: &Script, configs: &[&Config]) -> Result<Output> {
    let cache = Cache::from_env().map_err(Error::input)?;
    let plans =
        configs.iter().map(|config| plan::modules(script, config)).collect::<Result<Vec<_>>>()?;
    output::check_names(script, plans.iter().flatten())?;
    std::fs::create_dir_all(script.dir()).map_err(Error::io("create", &script.dir()))?;
    remove_leftovers(script);

    let builds =
        configs.iter().zip(plans).map(|(config, plans)| prepare(script, &cache, config, plans));
    let builds = builds.collect::<Result<Vec<_>>>()?;
    let compiled = compile(&Context::new(script, &cache)?, &builds);
    cache.trim();
    compiled?;

    let (mut modules, mut warned) = (Vec::new(), BTreeSet::new());
    for Planned { config, modules: planned, tools } in &builds {
        let mut missing = BTreeSet::from_iter(config.instances.iter().filter(|_| tools.is_some()));
        for (plan, result) in planned {
            let built = lock(result)
                .take()
                .ok_or_else(|| ErrorKind::Compile.with(format!("`{}` was not built", plan.name)))?;
            budgets::enforce(script, config, &built)?;
            missing.retain(|instance| !built.instances.contains(*instance));
            // Modules that share a header share its warnings.
            built
                .warnings
                .split("\n\n")
                .filter(|warning| warned.insert(warning.to_string()))
                .for_each(|warning| script.warn(warning));
            modules.push((
                plan,
                built,
                tools.as_ref().map_or(vec![], |tools| clangd::commands(script, plan, tools)),
            ));
        }
        if let Some(instance) = missing.first() {
            return Err(Error::input(format!(
                "cannot instantiate `{instance}`: no source of this build has a `__global__` template of that name; check it and its namespace"
            )));
        }
    }
    output::publish(script, modules)
}

/// A run that was killed leaves its scratch folders behind.
fn remove_leftovers(script: &Script) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| _ = std::fs::remove_dir_all(script.dir().join("scratch")));
}

/// Settles the modules that need no compiler, and finds the toolkit if others are left.
fn prepare<'a>(
    script: &'a Script,
    cache: &'a Cache,
    config: &'a Config,
    plans: Vec<ModulePlan<'a>>,
) -> Result<Planned<'a>> {
    let wishes = Wishes::new(&script.env, config)?;
    let mut modules = Vec::new();
    for plan in plans {
        let ready = match plan.kind {
            Kind::Fatbin => Some(adopt_fatbin(script, &plan)?),
            _ => None,
        };
        modules.push((plan, Mutex::new(ready)));
    }
    let needs_toolkit = modules.iter().any(|(_, result)| lock(result).is_none());
    let tools = needs_toolkit.then(|| load_tools(script, cache, config, &wishes)).transpose()?;
    Ok(Planned { config, modules, tools })
}

fn load_tools<'a>(
    script: &'a Script,
    cache: &'a Cache,
    config: &'a Config,
    wishes: &Wishes,
) -> Result<(Toolkit<'a>, Selection)> {
    let toolkit = Toolkit::load(script, cache, config)?;
    let selection = wishes.select(&toolkit.archs, |arch| toolkit.has(arch))?;
    let mut warnings = BTreeSet::new();
    for &arch in &selection.read {
        let recipe = toolkit.recipe(arch).map_err(|error| match error.kind() {
            ErrorKind::Target => ErrorKind::Target.with(format!(
                "{error}\nDrop {} from {}, override the list with PTX_ARCHS, or use another toolkit.",
                arch.short_name(),
                if selection.embedded.is_empty() { "`min_arch`" } else { wishes.origin }
            )),
            _ => error,
        })?;
        warnings.insert(recipe.warnings.clone());
    }
    warnings.iter().for_each(|warning| script.warn(warning));
    Ok((toolkit, selection))
}

fn compile(context: &Context<'_>, builds: &[Planned<'_>]) -> Result<()> {
    let mut jobs = Vec::new();
    for (build, tools) in builds.iter().filter_map(|build| Some((build, build.tools.as_ref()?))) {
        for (plan, result) in build.modules.iter().filter(|(_, result)| lock(result).is_none()) {
            jobs.push(ModuleJob::new(context, plan, tools, result)?);
        }
    }
    let queue = Queue::default();
    jobs.iter().for_each(|job| job.start(&queue));
    queue.run(&context.runner)
}

pub(crate) fn resolved_archs(script: &Script, config: &Config) -> Result<Vec<Arch>> {
    let wishes = Wishes::new(&script.env, config)?;
    let selection = if wishes.needs_toolkit() {
        load_tools(script, &Cache::from_env().map_err(Error::input)?, config, &wishes)?.1
    } else {
        wishes.select(&[], |_| true)?
    };
    Ok(selection.embedded_archs())
}
