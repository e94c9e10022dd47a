//! Decides where each module comes from: as it is, a bundle, the compiler, or nowhere.

use crate::{
    bundle::{Bundle, Task},
    cargo::{Script, lock},
    compile::adopt_fatbin,
    config::Config,
    cpu,
    error::{Error, ErrorKind, Result},
    opencl,
    output::Built,
    plan::{Kind, ModulePlan, Selection, Wishes},
    toolkit::Toolkit,
};
use ptx_toolkit::Cache;
use std::{collections::BTreeSet, sync::Mutex};

/// One build's modules, and the tools for those that must be compiled.
pub(crate) struct Prepared<'a> {
    pub(crate) config: &'a Config,
    pub(crate) modules: Vec<(ModulePlan<'a>, Mutex<Option<Built>>)>,
    pub(crate) tools: Option<(Toolkit<'a>, Selection)>,
    pub(crate) cpu: Option<cpu::Compiler>,
}

/// The variable that asks for a build without code, if one does.
pub(crate) fn is_check_only(script: &Script) -> Result<Option<&'static str>> {
    Ok(
        match script.env.switch("PTX_CHECK_ONLY").map_err(Error::input)? {
            Some(on) => on.then_some("PTX_CHECK_ONLY"),
            None => script.env.get("DOCS_RS").map(|_| "DOCS_RS"),
        },
    )
}

pub(crate) fn prepare<'a>(
    script: &'a Script,
    cache: &'a Cache,
    config: &'a Config,
    plans: Vec<ModulePlan<'a>>,
) -> Result<Prepared<'a>> {
    let (wishes, task) = (
        Wishes::new(&script.env, config)?,
        Task::current(&script.env),
    );
    if task != Task::Use
        && config.prebuilt.is_none()
        && plans.iter().any(|plan| plan.kind.needs_toolkit())
    {
        return Err(ErrorKind::Bundle.with(format!(
            "the `Build` of `{}` names no bundle; add `.prebuilt(\"prebuilt\")` to it",
            plans[0].name
        )));
    }
    let check_only = is_check_only(script)?.is_some() || task == Task::Check;
    let bundle = config
        .prebuilt
        .as_ref()
        .filter(|_| task != Task::Write)
        .map(|dir| Bundle::open(script, dir))
        .transpose()?;
    let (mut modules, mut stale) = (Vec::new(), Vec::new());
    for plan in plans {
        let mut built = match (plan.kind, &bundle) {
            (Kind::Fatbin, _) => Some(adopt_fatbin(script, &plan)?),
            (Kind::OpenCl, _) => Some(opencl::embed(script, &plan)?),
            (_, Some(bundle)) => bundle
                .take(script, &plan, (!check_only).then_some(&wishes))?
                .map_err(|reason| stale.push(reason))
                .ok(),
            (_, None) => None,
        };
        if check_only {
            let module = &mut built.get_or_insert_with(|| Built::empty(&plan)).module;
            (module.check_only, module.fatbin) = (plan.kind != Kind::OpenCl, None);
        }
        modules.push((plan, Mutex::new(built)));
    }
    let stale = stale.join("\n");
    if task == Task::Check && !stale.is_empty() {
        return Err(ErrorKind::Bundle.with(format!("{stale}\nRun `cargo ptx vendor`.")));
    }
    let needs_toolkit = modules.iter().any(|(_, built)| lock(built).is_none());
    let tools = needs_toolkit
        .then(|| load_tools(script, cache, config, &wishes))
        .transpose()
        .map_err(|error| {
            if stale.is_empty() {
                error
            } else {
                error.kind().with(format!(
                    "{stale}\nSo the kernels must be compiled, but {error}"
                ))
            }
        })?;
    // A bundle of signatures is not meant to serve a real build.
    script.warn(
        &stale
            .lines()
            .filter(|line| !line.ends_with("only signatures"))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    let cpu = (config.cpu && !check_only)
        .then(|| cpu::Compiler::find(script, config))
        .transpose()?;
    Ok(Prepared {
        config,
        modules,
        tools,
        cpu,
    })
}

pub(crate) fn load_tools<'a>(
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
