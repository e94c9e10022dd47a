//! `cargo ptx bindings`: compiles one source file, and prints Rust declarations for it.

use crate::{
    launchers,
    modules::{self, BuiltModule},
    report::{self, Outcome},
    scratch,
};
use ptx_build::{Build, tooling};
use ptx_manifest::{
    Interface, Item, Kernel, Module,
    bindings::{self, Function, Static},
    join,
};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The `.cu` file
    file: PathBuf,
    /// The targets to read signatures for, as in build.rs
    #[arg(long, default_value = "80")]
    archs: String,
    /// A directory to search for headers
    #[arg(short = 'I', long)]
    include: Vec<PathBuf>,
    /// A macro to define, as NAME or NAME=value
    #[arg(short = 'D', long)]
    define: Vec<String>,
    /// A template to instantiate, such as "sum<float, 256>"
    #[arg(long)]
    instantiate: Vec<String>,
    /// More flags for nvcc, after `--`
    #[arg(last = true)]
    flags: Vec<String>,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let mut build = configure(arguments);
    let mut modules = compile(&build)?;
    // Not every file of kernels has host code that compiles, so only those with launchers get it.
    let has_launchers = |built: &BuiltModule| !built.interface.unlinked_launchers.is_empty();
    if modules.iter().any(has_launchers) {
        modules = compile(build.launchers(true))?;
    }
    for built in modules {
        report::print(shorten_paths(&rust_source(&built)));
    }
    Ok(())
}

fn compile(build: &Build) -> Outcome<Vec<BuiltModule>> {
    let scratch = scratch::directory()?;
    tooling::compile_in(build, scratch.path())?;
    modules::in_build(&scratch.path().join("ptx"))
}

/// The build that a build script with the same settings would run.
fn configure(arguments: &Arguments) -> Build {
    let mut build = Build::new();
    build.file(&arguments.file).archs([&arguments.archs]);
    for dir in &arguments.include {
        build.include(dir);
    }
    for instance in &arguments.instantiate {
        build.instantiate(instance);
    }
    for flag in &arguments.flags {
        build.flag(flag);
    }
    for define in &arguments.define {
        match define.split_once('=') {
            Some((name, value)) => build.define(name, value),
            None => build.define(define, None),
        };
    }
    build
}

/// Inferred types have the absolute paths that a macro needs, which nobody writes by hand.
fn shorten_paths(source: &str) -> String {
    source
        .replace("::ptx_runtime", "ptx_runtime")
        .replace("::core::", "core::")
}

/// Notes for the reader, the types, and one `kernel!` with every kernel, launcher and variable.
fn rust_source(built: &BuiltModule) -> String {
    let inferred = bindings::infer_exact(&launchers::as_kernels(&built.interface));

    let mut notes = String::new();
    if !built.interface.launchers.is_empty() {
        notes += launchers::NOTE;
    }
    if !inferred.features.is_empty() {
        let features = join(&inferred.features);
        notes += &format!("// Needs these features of ptx-runtime: {features}.\n\n");
    }
    for (name, reason) in &inferred.refused {
        notes += &format!("// `{name}` must be declared by hand: {reason}.\n\n");
    }

    let mut declarations = Vec::new();
    for function in &inferred.kernels {
        let launcher = function.index.checked_sub(built.interface.kernels.len());
        declarations.push(match launcher {
            Some(index) => launchers::declare(&built.interface.launchers[index], function),
            None => declare_kernel(built, function),
        });
    }
    for variable in &inferred.variables {
        declarations.push(declare_variable(built, variable));
    }

    let types = &inferred.types;
    let declarations = declarations.join("\n");
    format!("{notes}{types}ptx_runtime::kernel! {{\n{declarations}}}")
}

fn declare_kernel(built: &BuiltModule, function: &Function) -> String {
    let kernel = &built.interface.kernels[function.index];
    let name = &function.name;
    let symbol = symbol_of(kernel, &built.interface);
    let symbol = (symbol != name).then_some(symbol);
    let attributes = attributes(&built.module, &kernel.item, &kernel.signature(), symbol);
    let params = join(&function.params);
    format!("{attributes}    pub unsafe fn {name}({params});\n")
}

/// The most readable text that names this kernel and no other.
fn symbol_of<'a>(kernel: &'a Kernel, interface: &Interface) -> &'a str {
    let namesakes = interface
        .kernels
        .iter()
        .filter(|other| other.item.name == kernel.item.name);
    if namesakes.count() > 1 {
        // Overloads share their name, but not their mangled symbol.
        &kernel.item.symbol
    } else {
        kernel.aliases.first().unwrap_or(&kernel.item.name)
    }
}

fn declare_variable(built: &BuiltModule, inferred: &Static) -> String {
    let variable = &built.interface.variables[inferred.index];
    let cpp = variable.value.to_string();
    let attributes = attributes(
        &built.module,
        &variable.item,
        &cpp,
        Some(&variable.item.name),
    );
    format!(
        "{attributes}    pub static {}: {};\n",
        inferred.name, inferred.ty
    )
}

/// The lines above a declaration. `cpp` is its C++ form, which becomes its documentation.
fn attributes(module: &Module, item: &Item, cpp: &str, symbol: Option<&str>) -> String {
    let mut lines = format!("    /// `{cpp}`\n");
    lines += &format!("    #[module = {:?}]\n", module.name);
    if let Some(symbol) = symbol {
        lines += &format!("    #[symbol = {symbol:?}]\n");
    }
    // An item that the module's oldest target lacks must say from which target on it exists.
    if let Some(oldest) = item.archs.first()
        && Some(oldest) != module.read_for.first()
    {
        lines += &format!("    #[min_arch = \"{}\"]\n", oldest.short_name());
    }
    lines
}
