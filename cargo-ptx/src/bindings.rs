//! `cargo ptx bindings`.

use crate::{
    package::read_modules,
    report::{Outcome, print, scratch},
};
use ptx_build::{Build, tooling};
use ptx_manifest::{
    Interface, Item, Module,
    bindings::{self, Passing},
    join,
};
use std::{fmt::Write, path::PathBuf};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The `.cu` file
    file: PathBuf,
    /// The targets to read signatures for, as in build.rs
    #[arg(long, default_value = "80")]
    archs: String,
    /// A folder to search for headers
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
    let (dir, mut build) = (scratch()?, Build::new());
    build.file(&arguments.file).archs([&arguments.archs]);
    arguments
        .include
        .iter()
        .for_each(|dir| _ = build.include(dir));
    arguments
        .instantiate
        .iter()
        .for_each(|instance| _ = build.instantiate(instance));
    arguments.flags.iter().for_each(|flag| _ = build.flag(flag));
    for define in &arguments.define {
        let (name, value) = define
            .split_once('=')
            .map_or((&**define, None), |(name, value)| (name, Some(value)));
        build.define(name, value);
    }
    tooling::compile_in(&build, dir.path())?;
    for (module, interface) in read_modules(&dir.path().join("ptx"))? {
        print(
            source(&module, &interface)?
                .replace("::ptx_runtime", "ptx_runtime")
                .replace("::core::", "core::"),
        );
    }
    Ok(())
}

fn source(module: &Module, interface: &Interface) -> Outcome<String> {
    let bindings = bindings::infer(interface);
    let mut text = String::new();
    if !bindings.features.is_empty() {
        writeln!(
            text,
            "// Needs these features of ptx-runtime: {}.\n",
            join(&bindings.features)
        )?;
    }
    for (name, reason) in &bindings.refused {
        writeln!(text, "// `{name}` must be declared by hand: {reason}.\n")?;
    }
    writeln!(text, "{}ptx_runtime::kernel! {{", bindings.types)?;
    let head = |item: &Item, declaration: String, symbol: Option<&str>| {
        let min_arch = item
            .archs
            .first()
            .filter(|arch| Some(*arch) != module.read_for.first());
        let min_arch = min_arch.map_or(String::new(), |arch| {
            format!("    #[min_arch = \"{}\"]\n", arch.short_name())
        });
        let symbol = symbol.map_or(String::new(), |symbol| {
            format!("    #[symbol = {symbol:?}]\n")
        });
        format!(
            "    /// `{declaration}`\n    #[module = {:?}]\n{symbol}{min_arch}",
            module.name
        )
    };
    let mut items = Vec::new();
    for function in &bindings.kernels {
        let kernel = &interface.kernels[function.index];
        let is_overloaded = interface
            .kernels
            .iter()
            .filter(|other| other.item.name == kernel.item.name)
            .count()
            > 1;
        let symbol = if is_overloaded {
            &kernel.item.symbol
        } else {
            kernel.aliases.first().unwrap_or(&kernel.item.name)
        };
        let params = function
            .params
            .iter()
            .map(|bindings::Param { name, passing, ty }| match passing {
                Passing::Value => format!("{name}: {ty}"),
                Passing::In => format!("{name}: &[{ty}]"),
                Passing::Out => format!("{name}: &mut [{ty}]"),
            });
        let head = head(
            &kernel.item,
            kernel.signature(),
            (*symbol != function.name).then_some(symbol),
        );
        items.push(format!(
            "{head}    pub unsafe fn {}({});\n",
            function.name,
            join(params)
        ));
    }
    for bindings::Static { index, name, ty } in &bindings.variables {
        let variable = &interface.variables[*index];
        items.push(format!(
            "{}    pub static {name}: {ty};\n",
            head(
                &variable.item,
                variable.value.to_string(),
                Some(&variable.item.name)
            )
        ));
    }
    Ok(text + &items.join("\n") + "}")
}
