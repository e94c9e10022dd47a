//! `cargo ptx inspect`.

use crate::{
    package::{Selection, read_modules},
    report::{NAME, Outcome, bytes, print},
};
use ptx_manifest::{Arch, Code, Interface, Module, Target, join, readers::fatbin};
use serde_json::{Value, json};
use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An executable, library or fatbin to look into, in place of a package
    #[arg(conflicts_with_all = ["package", "manifest_path", "features", "all_features"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Tells whether each module runs on a card of this capability, and fails if one does not
    #[arg(long)]
    card: Option<Arch>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let (modules, commands) = match &arguments.file {
        Some(file) => (modules_in(file)?, None),
        None => {
            let dir = arguments
                .selection
                .build(&arguments.selection.find()?, |_| {})?;
            (
                read_modules(&dir)?,
                Some(dir.join("compile_commands.json").display().to_string()),
            )
        }
    };
    let best =
        |module: &Module| Target::best_for(module.targets().iter().copied(), arguments.card?);
    if arguments.json {
        let modules: Vec<_> = modules
            .iter()
            .map(|(module, interface)| as_json(module, interface, best(module)))
            .collect();
        print(format!(
            "{:#}",
            json!({ "modules": modules, "compile_commands": commands })
        ));
    } else {
        for (module, interface) in &modules {
            print(as_text(
                module,
                interface,
                arguments.card.map(|card| (card, best(module))),
            )?);
        }
        commands.inspect(|path| print(format!("for clangd: {path}")));
    }
    let lacking: Vec<_> = modules
        .iter()
        .filter(|(module, _)| module.opencl.is_none() && best(module).is_none())
        .collect();
    match arguments.card.filter(|_| !lacking.is_empty()) {
        Some(card) => Err(format!(
            "{} of {} modules have no code for {card}; add {} to the targets",
            lacking.len(),
            modules.len(),
            card.short_name()
        )
        .into()),
        None => Ok(()),
    }
}

/// Fatbins are found by their header, which works for every executable format.
fn modules_in(file: &Path) -> Outcome<Vec<(Module, Interface)>> {
    let data =
        std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let (mut modules, mut at) = (Vec::new(), 0);
    while let Some(offset) = data[at..]
        .windows(fatbin::MAGIC.len())
        .position(|window| window == fatbin::MAGIC)
    {
        at += offset;
        let Some(found) = fatbin::read(&data[at..])
            .ok()
            .filter(|found| !found.images.is_empty())
        else {
            at += 1;
            continue;
        };
        let (targets, min_driver, ptx_version) =
            (found.targets(), found.min_driver(), found.ptx_version());
        let fatbin = ptx_manifest::Fatbin {
            hash: String::new(),
            size: found.len as u64,
            targets,
            min_driver,
            ptx_version,
        };
        modules.push((
            Module {
                name: format!("the fatbin at {at:#x}"),
                fatbin: Some(fatbin),
                ..Module::default()
            },
            Interface::default(),
        ));
        at += found.len;
    }
    if modules.is_empty() {
        Err(format!("{} holds no CUDA code", file.display()).into())
    } else {
        Ok(modules)
    }
}

fn as_json(module: &Module, interface: &Interface, best: Option<Target>) -> Value {
    let kernel = |kernel: &ptx_manifest::Kernel| {
        let location = kernel.item.location.as_ref().map(ToString::to_string);
        json!({
            "name": kernel.item.name, "symbol": kernel.item.symbol, "signature": kernel.signature(), "location": location,
            "archs": kernel.item.archs, "resources": kernel.resources, "problem": kernel.item.problem,
        })
    };
    json!({
        "name": module.name,
        "targets": Vec::from_iter(module.targets().iter().map(ToString::to_string)),
        "bytes": module.fatbin.as_ref().map_or(0, |fatbin| fatbin.size),
        "min_driver": module.fatbin.as_ref().map(|fatbin| fatbin.min_driver.to_string()),
        "target_for_card": best.map(|best| best.to_string()),
        "kernels": Vec::from_iter(interface.kernels.iter().map(kernel)),
    })
}

fn as_text(
    module: &Module,
    interface: &Interface,
    card: Option<(Arch, Option<Target>)>,
) -> Outcome<String> {
    let mut text = format!("{NAME}{}{NAME:#}: ", module.name);
    match &module.fatbin {
        Some(fatbin) => writeln!(
            text,
            "{}; {}; needs a driver for CUDA {} or later",
            join(&fatbin.targets),
            bytes(fatbin.size),
            fatbin.min_driver
        )?,
        None => writeln!(
            text,
            "{}",
            if module.opencl.is_some() {
                "OpenCL text"
            } else {
                "no code"
            }
        )?,
    }
    match card {
        Some((card, Some(best))) if best.code() == Code::Machine => {
            writeln!(text, "  on {card} it runs the machine code for {best}")?
        }
        Some((card, Some(best))) => {
            writeln!(text, "  on {card} the driver compiles {best} on first use")?
        }
        Some((card, None)) => writeln!(text, "  on {card} it does not run")?,
        None => {}
    }
    for kernel in &interface.kernels {
        writeln!(text, "  {}", kernel.signature())?;
        if let Some(
            ptx_manifest::Problem::Unreadable(reason) | ptx_manifest::Problem::Conflicting(reason),
        ) = &kernel.item.problem
        {
            writeln!(text, "    cannot be checked: {reason}")?;
        }
        for used in &kernel.resources {
            let (arch, registers, shared, stack, spills) = (
                used.arch,
                used.registers,
                used.shared,
                used.stack,
                used.spill_stores,
            );
            writeln!(
                text,
                "    {arch}: {registers} registers, {shared} B shared, {stack} B stack, {spills} B spilled"
            )?;
        }
    }
    Ok(text)
}
