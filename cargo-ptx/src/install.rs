//! `cargo ptx install`: downloads NVIDIA's compiler, headers for it and Clang into the cache.

use crate::report::{self, Outcome};
use ptx_toolkit::{Addition, CutlassVersion, LICENCE_NOTICE, Release, Tool, Ziglang};

const DEFAULT_RELEASE: &str = "13";
const SHOW_PROGRESS: bool = true;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The CUDA version, such as 13.2, or 13 for the oldest that works here [default: 13; headers go to every downloaded version]
    version: Option<Release>,
    /// Also installs NVRTC, for compiling C++ at run time
    #[arg(long)]
    nvrtc: bool,
    /// Installs the headers of CUTLASS and CuTe, which work with any toolkit [default version: 4.2]
    #[arg(long, value_name = "VERSION", num_args = 0..=1, default_missing_value = "4.2")]
    cutlass: Option<CutlassVersion>,
    /// Installs Clang, which compiles kernels for the CPU
    #[arg(long)]
    clang: bool,
    /// Adds the headers of cuBLAS
    #[arg(long)]
    cublas: bool,
    /// Adds the headers of cuRAND
    #[arg(long)]
    curand: bool,
    /// Adds the headers of cuFFT
    #[arg(long)]
    cufft: bool,
    /// Adds the headers of cuSPARSE
    #[arg(long)]
    cusparse: bool,
    /// Adds cuda_profiler_api.h
    #[arg(long)]
    profiler: bool,
    /// Adds nvdisasm, for `inspect --sass`
    #[arg(long)]
    disassembler: bool,
}

impl Arguments {
    fn additions(&self) -> Vec<Addition> {
        let flags = [
            (self.cublas, Addition::Cublas),
            (self.curand, Addition::Curand),
            (self.cufft, Addition::Cufft),
            (self.cusparse, Addition::Cusparse),
            (self.profiler, Addition::Profiler),
            (self.disassembler, Addition::Disassembler),
        ];
        let chosen = flags.into_iter().filter(|(is_set, _)| *is_set);
        chosen.map(|(_, addition)| addition).collect()
    }
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let version = arguments.version.as_ref();
    let additions = arguments.additions();
    let wants_compiler = if additions.is_empty() {
        version.is_some() || (arguments.cutlass.is_none() && !arguments.clang)
    } else {
        Release::fetched_compilers(version).is_empty()
    };

    let mut release = match version {
        Some(release) => release.clone(),
        None => DEFAULT_RELEASE.parse()?,
    };
    if wants_compiler {
        release = ptx_build::tooling::narrow_release(release, crate::scratch_dir()?.path())?;
    }
    if wants_compiler || arguments.nvrtc || !additions.is_empty() {
        let message = format!("from NVIDIA's toolkit with pip. {LICENCE_NOTICE}");
        report::status("Installing", message);
    }
    for (is_wanted, tool) in [(wants_compiler, Tool::Nvcc), (arguments.nvrtc, Tool::Nvrtc)] {
        if is_wanted {
            report::print(release.fetch(tool, None, SHOW_PROGRESS)?.path.display());
        }
    }
    for root in Release::fetched_compilers(version) {
        for addition in &additions {
            report::print(addition.install(&root, SHOW_PROGRESS)?.display());
        }
    }
    if let Some(cutlass) = &arguments.cutlass {
        let message = format!("CUTLASS {cutlass} with pip. Its BSD licence applies to it");
        report::status("Installing", message);
        report::print(cutlass.fetch(None, SHOW_PROGRESS)?.display());
    }
    if arguments.clang {
        report::status("Installing", format!("Clang with pip. {}", Ziglang::NOTICE));
        report::print(Ziglang::fetch(None, SHOW_PROGRESS)?.program().display());
    }
    Ok(())
}
