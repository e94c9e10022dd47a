//! `cargo ptx inspect`: shows the modules of a package or an executable, and where they run.

mod code;
mod json;
mod kernels;
mod names;
mod text;

use crate::{
    modules::{self, BuiltModule},
    package::Selection,
    report::Outcome,
};
use ptx_manifest::{Arch, Code};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An executable, library or fatbin to inspect instead of a package
    #[arg(conflicts_with_all = ["package", "manifest_path", "features", "all_features"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Checks that every module runs on a GPU of this compute capability, such as 89
    #[arg(long = "card", value_name = "CARD")]
    gpu: Option<Arch>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    /// Lists each kernel with this text in its C++ or Rust name; `*` matches any text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Prints the machine code of one kernel, which is named here or by --filter
    #[arg(long, value_name = "KERNEL", num_args = 0..=1, conflicts_with_all = ["json", "ptx"])]
    sass: Option<Option<String>>,
    /// Prints the PTX of one kernel, which is named here or by --filter
    #[arg(long, value_name = "KERNEL", num_args = 0..=1, conflicts_with = "json")]
    ptx: Option<Option<String>>,
}

/// What there is to show.
struct Contents {
    modules: Vec<BuiltModule>,
    /// The file that tells clangd how the sources are compiled. Only a package has one.
    compile_commands: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let mut contents = read(arguments)?;
    let wanted_code = [
        (&arguments.sass, Code::Machine),
        (&arguments.ptx, Code::Ptx),
    ];
    let wanted_code = wanted_code
        .into_iter()
        .find_map(|(flag, code)| Some((flag.as_ref()?, code)));
    let named_kernel = wanted_code.and_then(|(kernel, _)| kernel.as_ref());
    if wanted_code.is_some() || arguments.filter.is_some() {
        contents
            .modules
            .iter_mut()
            .for_each(BuiltModule::read_kernels);
    }
    for filter in arguments.filter.iter().chain(named_kernel) {
        keep_matching(&mut contents.modules, filter)?;
    }
    if let Some((_, code)) = wanted_code {
        return code::print(&contents.modules, code, arguments.gpu);
    }

    let compile_commands = contents.compile_commands.as_deref();
    if arguments.json {
        json::print(&contents.modules, compile_commands, arguments.gpu);
    } else {
        let lists_all = arguments.filter.is_some();
        text::print(
            &contents.modules,
            compile_commands,
            arguments.gpu,
            lists_all,
        );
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

/// Drops the kernels that the filter does not pick, and the modules that are left without any.
fn keep_matching(modules: &mut Vec<BuiltModule>, filter: &str) -> Outcome {
    let mut interfaces = Vec::from_iter(modules.iter_mut().map(|built| &mut built.interface));
    names::keep_matching(&mut interfaces, filter);
    modules.retain(|built| {
        !built.interface.kernels.is_empty() || !built.interface.launchers.is_empty()
    });
    if modules.is_empty() {
        return Err(format!("no kernel has `{filter}` in its name").into());
    }
    Ok(())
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
