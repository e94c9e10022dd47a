//! Host code in a bundle: what it needs of a machine, and whether this machine has that.

use super::{
    HostObjects,
    compiler::HostCompiler,
    driver_calls,
    link::{cpp_library, own_cpp_library},
    runtime::{Linkage, file_names, is_for, processor},
    trial,
};
use crate::{
    cpp::{Spaces, contains_any, without_comments},
    error::{Error, Result},
    exec::{Context, Script, files, programs},
    plan::Config,
};
use ptx_manifest::{Version, decode_text, readers::object::Binding};
use ptx_toolkit::{FETCH_VARIABLE, LICENCE_NOTICE, Release, toolkit_roots};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// How the functions start of the libraries whose version goes with the CUDA runtime's.
#[rustfmt::skip]
const TOOLKITS_OWN: [&str; 8] = ["__cuda", "cuda", "cublas", "cufft", "curand", "cusolver", "cusparse", "nvrtc"];
/// A header with one of these may have a member or an overload of any name.
const NOT_IN_C: [&str; 4] = ["template <", "template<", "namespace ", "__device__"];

/// The symbols that a module takes from the compiler's own libraries, unless no bundle can hold it.
///
/// It may leave others to Rust or to the user's libraries, so the linker is asked which it has.
pub(super) fn needs(
    compiler: &HostCompiler<'_>,
    module: &HostObjects,
    system_headers: &[&PathBuf],
) -> Result<Option<BTreeSet<String>>> {
    if compiler.is_msvc || compiler.is_for_this_processor {
        return Ok(None);
    }
    let script = compiler.job.context.script;
    let scratch = script.new_scratch_dir()?;
    let mut command = compiler.plan.compile.bare_command(&script.root, None);
    command.args(compiler.job.tools.toolkit.flags.host_compiler_args());
    command
        .args(["-w", "-shared", "-o"])
        .arg(scratch.path().join("needs.so"));
    let mut names = Vec::from_iter(module.symbols.keys());
    names.retain(|name| module.symbols[*name] == Binding::Undefined);
    for name in &names {
        command.arg(format!("-Wl,--undefined={name},--trace-symbol={name}"));
    }
    command.args(["-lm", "-ldl", "-lpthread", "-lrt", "-lutil"]);
    command.arg(format!("-l{}", own_cpp_library([module])));
    let answer = programs::ask(script, &mut command)?;
    // GNU's linkers trace to standard error, and lld to standard output.
    let trace = answer.log + &String::from_utf8_lossy(&answer.output);
    let found = trace
        .lines()
        .filter_map(|line| line.split_once("definition of "));
    let needs = BTreeSet::<String>::from_iter(found.map(|(_, name)| name.trim().into()));

    // A library such as cuDNN changes its enums and structs between releases, and keeps its names.
    names.retain(|name| {
        let is_toolkits = TOOLKITS_OWN.iter().any(|start| name.starts_with(start));
        !needs.contains(*name) && !is_toolkits && driver_calls::stand_in(module, name).is_none()
    });
    if let Some(header) = c_header_declaring(&names, system_headers)? {
        script.warn(&format!(
            "the bundle gets only the signatures of `{}`, since it calls the library of {}, which \
             its users may have in another version; to pin that, put its headers into the package",
            module.name,
            header.display()
        ));
        return Ok(None);
    }
    // The glue always needs some, so a linker that traces none has given no answer.
    Ok(Some(needs).filter(|needs| !needs.is_empty()))
}

/// The first header of C that declares one of these functions.
fn c_header_declaring<'a>(names: &[&String], headers: &[&'a PathBuf]) -> Result<Option<&'a Path>> {
    let names = Vec::from_iter(names.iter().map(|name| name.as_str()));
    for &header in headers {
        let bytes = files::read(header)?;
        if !contains_any(&bytes, &names) {
            continue;
        }
        let code = without_comments(&bytes, Spaces::All);
        let code = code.unwrap_or_else(|| decode_text(&bytes).into());
        let before_lists = code.split('(').map(str::trim_end);
        let mut declared = before_lists.filter_map(|text| text.rsplit([' ', '*', '\n']).next());
        if declared.any(|name| names.contains(&name)) && !contains_any(code.as_bytes(), &NOT_IN_C) {
            return Ok(Some(header));
        }
    }
    Ok(None)
}

impl Linkage {
    /// What to link a bundle's modules with. Fails if this machine cannot serve them.
    ///
    /// `toolkit` compiled them, and `bundled_runtime` is its static runtime if the bundle has that.
    pub(crate) fn for_bundle(
        context: &Context<'_>,
        config: &Config,
        modules: &[&HostObjects],
        toolkit: Version,
        bundled_runtime: Option<PathBuf>,
    ) -> Result<Self> {
        let script = context.script;
        let needs = modules
            .iter()
            .flat_map(|module| module.needs.iter().flatten());
        let library = cpp_library(script, modules.iter().copied());
        trial::require_symbols(context, BTreeSet::from_iter(needs), library)?;

        // An installed toolkit comes first, since its other libraries may be linked too.
        let roots = toolkit_roots(&script.env, config.toolkit_dir.as_deref())?;
        let installed = roots
            .iter()
            .find_map(|root| runtime_in(config, root, toolkit));
        let runtime = match installed.or(bundled_runtime.filter(|_| !config.shared_cudart)) {
            Some(runtime) => runtime,
            None => fetch_runtime(script, config, toolkit)?,
        };
        Self::new(script, config, runtime, toolkit, false)
    }
}

/// A toolkit's runtime, if it serves code from `needed`: it has that major version and is no older.
fn runtime_in(config: &Config, root: &Path, needed: Version) -> Option<PathBuf> {
    let target = Script::cargo_variable("TARGET");
    let of_distribution = format!("lib/{}-linux-gnu", processor(&target));
    let targets = root.join("targets");
    let mut homes = vec![root.to_owned()];
    homes.extend(
        files::names_in(&targets)
            .into_iter()
            .flatten()
            .map(|name| targets.join(name)),
    );
    homes.retain(|home| {
        runtime_version(home).is_some_and(|has| has.major() == needed.major() && has >= needed)
    });
    let names = &file_names(config, needed, false);
    let dirs = homes
        .iter()
        .flat_map(|home| ["lib64", &of_distribution, "lib"].map(|dir| home.join(dir)));
    let mut paths = dirs.flat_map(|dir| names.iter().map(move |name| dir.join(name)));
    let found = paths.find(|path| path.is_file() && is_for(path, &target))?;
    std::path::absolute(found).ok()
}

fn runtime_version(home: &Path) -> Option<Version> {
    let header = files::read_text(&home.join("include/cuda_runtime_api.h")).ok()?;
    let (_, rest) = header.split_once("#define CUDART_VERSION")?;
    let number = rest.split_whitespace().next()?.parse().ok()?;
    Some(Version::from_driver(number))
}

fn fetch_runtime(script: &Script, config: &Config, needed: Version) -> Result<PathBuf> {
    let major = needed.major();
    let lack = format!("its launchers need the runtime of CUDA {needed} or of a later {major}.x");
    // Older wheels have no static runtime.
    let Ok(release) = needed.to_string().parse::<Release>() else {
        return Err(Error::toolkit(format!("{lack}; install such a toolkit")));
    };
    if Release::allowed(&script.env)?.is_none() {
        return Err(Error::toolkit(format!(
            "{lack}; install such a toolkit, or set {FETCH_VARIABLE}={major} to download the \
             runtime alone with pip"
        )));
    }
    let runtime =
        release.fetch_runtime(&script.out_dir, |root| runtime_in(config, root, needed))?;
    let path = runtime.display();
    script.warn(&format!(
        "downloaded the CUDA runtime to {path}\n{LICENCE_NOTICE}"
    ));
    Ok(runtime)
}
