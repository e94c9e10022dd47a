//! `cargo ptx inspect`: shows the modules of a package or an executable, and where they run.

mod json;
mod text;

use crate::{
    modules::{self, BuiltModule},
    package::Selection,
    report::Outcome,
};
use ptx_manifest::Arch;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An executable, library or fatbin to look into, in place of a package
    #[arg(conflicts_with_all = ["package", "manifest_path", "features", "all_features"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Tells whether each module runs on a GPU of this compute capability, and fails if one does
    /// not
    #[arg(long = "card", value_name = "CARD")]
    gpu: Option<Arch>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

/// What there is to show.
struct Contents {
    modules: Vec<BuiltModule>,
    /// The file that tells clangd how the sources are compiled. Only a package has one.
    compile_commands: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let contents = read(arguments)?;
    let compile_commands = contents.compile_commands.as_deref();
    if arguments.json {
        json::print(&contents.modules, compile_commands, arguments.gpu);
    } else {
        text::print(&contents.modules, compile_commands, arguments.gpu);
    }
    if let Some(gpu) = arguments.gpu {
        require_code_for(gpu, &contents.modules)?;
    }
    Ok(())
}

fn read(arguments: &Arguments) -> Outcome<Contents> {
    if let Some(file) = &arguments.file {
        return Ok(Contents {
            modules: modules::in_binary(file)?,
            compile_commands: None,
        });
    }
    let package = arguments.selection.find()?;
    let dir = arguments.selection.build(&package, &[])?;
    Ok(Contents {
        modules: modules::in_build(&dir)?,
        compile_commands: Some(dir.join("compile_commands.json")),
    })
}

fn require_code_for(gpu: Arch, modules: &[BuiltModule]) -> Outcome {
    // OpenCL text has no targets, so it cannot lack one.
    let without_code = modules
        .iter()
        .filter(|built| built.module.opencl.is_none() && built.target_for(gpu).is_none())
        .count();
    if without_code == 0 {
        return Ok(());
    }
    let message = format!(
        "{without_code} of {} modules have no code for {gpu}; add {} to the targets",
        modules.len(),
        gpu.short_name()
    );
    Err(message.into())
}
