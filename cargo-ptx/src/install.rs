//! `cargo ptx install`: downloads NVIDIA's compiler into the cache.

use crate::report::{self, Outcome};
use ptx_toolkit::{LICENCE_NOTICE, Release, Tool};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The CUDA version, from 13.0 on
    #[arg(default_value = "13.0")]
    version: Release,
    /// Also installs NVRTC, for compiling C++ at run time
    #[arg(long)]
    nvrtc: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    report::status(
        "Installing",
        format!("NVIDIA's compiler with pip. {LICENCE_NOTICE}"),
    );
    install(&arguments.version, Tool::Nvcc)?;
    if arguments.nvrtc {
        install(&arguments.version, Tool::Nvrtc)?;
    }
    Ok(())
}

/// Fetches one tool, and prints its path.
fn install(release: &Release, tool: Tool) -> Outcome {
    let show_progress = true;
    let installed = release.fetch(tool, None, show_progress)?;
    report::print(installed.path.display());
    Ok(())
}
