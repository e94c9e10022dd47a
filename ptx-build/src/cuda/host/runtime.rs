//! Finds the CUDA runtime whose headers were compiled with, and makes sure that it is the one linked.
//!
//! Other crates may link another, or add its directory to the linker's path. And the toolkit may be
//! gone by the time of the link. So the script keeps a copy, under private names.

use super::{archiver, unreadable};
use crate::{
    cuda::{nvcc::HostPlan, tools::Tools},
    error::{Error, Result},
    exec::{Context, Script, files, programs},
    plan::Config,
};
use ptx_manifest::{
    ReadError, Version, decode_text,
    readers::{
        elf,
        object::{Binding, Object},
    },
};
use ptx_toolkit::{Key, path_from_bytes};
use std::{
    collections::BTreeSet,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// The numbers by which an ELF header names the processors that CUDA runs on.
const ELF_MACHINES: [(&str, u64); 2] = [("x86_64", 62), ("aarch64", 183)];
/// An archive's first object follows its table of symbols, within this many bytes.
const FIRST_OBJECT_WITHIN: u64 = 1 << 20;

/// What one build's host code is linked with.
#[derive(Clone)]
pub(crate) struct Linkage {
    /// The file of the CUDA runtime.
    pub(super) runtime: PathBuf,
    version: Version,
    is_shared: bool,
    pub(super) is_msvc: bool,
}

impl Linkage {
    /// There is none if the build has no launchers, or if Cargo did not start it.
    pub(crate) fn find(script: &Script, config: &Config, tools: &Tools) -> Result<Option<Self>> {
        let nvcc_plan = tools.any_plan();
        let target = Script::cargo_variable("TARGET");
        let Some(plan) = nvcc_plan.host.as_ref().filter(|_| !target.is_empty()) else {
            return Ok(None);
        };
        if target != Script::cargo_variable("HOST") && !nvcc_plan.abi.microsoft {
            require_compiler_for(script, plan, &target)?;
        }
        let is_msvc = nvcc_plan.abi.microsoft;
        let is_shared = config.shared_cudart;
        let major = tools.toolkit.version.major();
        let names = match (is_msvc, is_shared) {
            (true, false) => vec!["cudart_static.lib".into()],
            (true, true) => vec!["cudart.lib".into()],
            (false, false) => vec!["libcudart_static.a".into()],
            // NVIDIA's wheels have only the second.
            (false, true) => vec!["libcudart.so".into(), format!("libcudart.so.{major}")],
        };
        let runtime = find_runtime(script, plan, tools, &names, &target)?;
        script.watch(&runtime);
        Ok(Some(Self {
            runtime,
            version: tools.toolkit.version,
            is_shared,
            is_msvc,
        }))
    }

    pub(super) fn require_same_runtime(&self, other: &Self) -> Result<()> {
        if self.runtime == other.runtime {
            return Ok(());
        }
        Err(Error::input(format!(
            "a crate's launchers share one CUDA runtime, but its builds ask for {} and {}; \
             give them the same toolkit and the same `shared_cudart`",
            self.runtime.display(),
            other.runtime.display()
        )))
    }
}

/// The script's copy of the CUDA runtime.
#[derive(Default)]
pub(super) struct Runtime {
    /// The objects of a static runtime, which go into the script's archive.
    pub(super) objects: Vec<PathBuf>,
    /// What Cargo must link for any other runtime.
    pub(super) library: Option<String>,
    defined: BTreeSet<String>,
    /// What its names end in. Crates with the same runtime agree on that, and so share one copy.
    suffix: String,
}

impl Runtime {
    /// Leaves its objects in `dir`, which is empty.
    pub(super) fn copy(context: &Context<'_>, linkage: &Linkage, dir: &Path) -> Result<Self> {
        let path = &linkage.runtime;
        let bytes = files::read(path)?;
        let hash = Key::of(&bytes);
        let mut runtime = Self::default();
        if linkage.is_msvc || linkage.is_shared {
            let extension = if linkage.is_msvc { "lib" } else { "so" };
            let name = format!("ptx_cudart_{hash:.16}.{extension}");
            files::write_if_changed(&context.script.dir().join(&name), &bytes)?;
            runtime.library = Some(format!("dylib:+verbatim={name}"));
            if !linkage.is_msvc {
                // No other library has this version of a symbol.
                runtime.suffix = format!("@libcudart.so.{}", linkage.version.major());
                runtime.add_symbols(&bytes).map_err(unreadable(path))?;
            }
            return Ok(runtime);
        }

        runtime.suffix = format!(".ptx_{hash:.16}");
        archiver::extract(context, path, dir)?;
        runtime.objects = Vec::from_iter(files::names_in(dir)?.iter().map(|name| dir.join(name)));
        for object in runtime.objects.clone() {
            runtime
                .add_symbols(&files::read(&object)?)
                .map_err(unreadable(path))?;
        }
        for object in &runtime.objects {
            let bytes = files::read(object)?;
            let rename = |name: &str| runtime.private_name(name);
            let renamed = Object::read(&bytes).and_then(|object| object.renamed(&rename));
            files::write(object, renamed.map_err(unreadable(path))?)?;
        }
        Ok(runtime)
    }

    fn add_symbols(&mut self, bytes: &[u8]) -> Result<(), ReadError> {
        let mut symbols = Object::read(bytes)?.symbols()?;
        symbols.retain(|&(_, binding)| binding > Binding::Weak);
        self.defined
            .extend(symbols.iter().map(|&(name, _)| name.into()));
        Ok(())
    }

    /// The name by which one of its symbols is reached.
    pub(super) fn private_name(&self, name: &str) -> Option<String> {
        let is_defined = self.defined.contains(name);
        is_defined.then(|| format!("{name}{}", self.suffix))
    }

    /// The functions of a static runtime with their private names, for other code that calls them.
    pub(super) fn exports(&self) -> impl Iterator<Item = (&str, String)> {
        let is_public = |name: &&String| name.trim_start_matches('_').starts_with("cuda");
        let names = self.defined.iter().filter(|_| self.library.is_none());
        let public = names.filter(is_public);
        public.map(|name| (name.as_str(), format!("{name}{}", self.suffix)))
    }
}

/// Objects for another processor would only fail in the linker, with no word of the cause.
fn require_compiler_for(script: &Script, plan: &HostPlan, target: &str) -> Result<()> {
    let machine = ask_compiler(script, plan, "-dumpmachine")?;
    let machine = decode_text(&machine);
    if machine.is_empty() || processor(&machine) == processor(target) {
        return Ok(());
    }
    Err(Error::toolkit(format!(
        "`.launchers(true)` needs a C++ compiler for {target}, but {} is for {machine}; \
         choose one with NVCC_CCBIN or `Build::host_compiler`",
        plan.compile.program.display()
    )))
}

fn processor(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

/// What the host compiler prints for one option.
fn ask_compiler(script: &Script, plan: &HostPlan, option: &str) -> Result<Vec<u8>> {
    let mut command = plan.compile.bare_command(&script.root, None);
    let answer = programs::ask(script, command.arg(option))?;
    Ok(answer.output.trim_ascii().to_vec())
}

/// The first file with one of these names that is for Cargo's target.
fn find_runtime(
    script: &Script,
    plan: &HostPlan,
    tools: &Tools,
    names: &[String],
    target: &str,
) -> Result<PathBuf> {
    let toolkit = &tools.any_plan().toolkit_prefix;
    // NVIDIA's wheels keep their libraries in `lib`, where nvcc does not look.
    let mut dirs = plan.library_dirs.clone();
    dirs.extend(["lib", "lib/x64"].map(|name| Path::new(toolkit).join(name)));
    // These come last, since they may hold another toolkit's runtime beside what they are meant for.
    let named = tools.toolkit.flags.library_dirs();
    dirs.extend(named.iter().map(|dir| script.root.join(dir)));
    // Any word of rustc's flags may be the directory that follows its `-L`.
    for word in Script::rustflags() {
        dirs.push(
            word.trim_start_matches("-L")
                .trim_start_matches("native=")
                .into(),
        );
    }
    let in_dirs = dirs
        .iter()
        .flat_map(|dir| names.iter().map(|name| Ok(dir.join(name))));
    // A distribution's toolkit has its libraries among the system's. cl.exe cannot be asked.
    let asked = names.iter().filter(|_| !tools.any_plan().abi.microsoft);
    let in_system = asked.map(|name| {
        let answer = ask_compiler(script, plan, &format!("-print-file-name={name}"));
        answer.map(|answer| path_from_bytes(&answer))
    });

    let mut cause = format!("{} was not found in {toolkit}", names[0]);
    for path in in_dirs.chain(in_system) {
        let path = path?;
        if !path.is_absolute() || !path.is_file() {
            continue;
        }
        if is_for(&path, target) {
            return Ok(files::without_verbatim_prefix(&path));
        }
        cause = format!("{} is for another processor", path.display());
    }
    Err(Error::toolkit(format!(
        "`.launchers(true)` links the CUDA runtime for {target}, but {cause}; install the \
         toolkit's package `cuda-cudart-dev` or `cuda-cudart-static`, or for another processor \
         its `cuda-cross` package, or name the directory with `-L`"
    )))
}

/// Whether the library suits the target, as far as can be told.
fn is_for(library: &Path, target: &str) -> bool {
    let mut machines = ELF_MACHINES.iter();
    let Some((_, wanted)) = machines.find(|(name, _)| *name == processor(target)) else {
        return true;
    };
    let mut bytes = Vec::new();
    let _ =
        File::open(library).and_then(|file| file.take(FIRST_OBJECT_WITHIN).read_to_end(&mut bytes));
    elf::first_machine(&bytes).is_none_or(|machine| machine == *wanted)
}
