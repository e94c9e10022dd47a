//! The parts of a CUDA toolkit, and where in a toolkit each lies.

use crate::paths::newest_first;
use std::{
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
};

/// Where the installers, conda, the distributions and the wheels put NVRTC, below a toolkit's root.
const NVRTC_DIRS: [&str; 10] = [
    "lib64",
    "lib",
    "lib/x86_64-linux-gnu",
    "lib/aarch64-linux-gnu",
    "bin/x64",
    "bin/x86_64",
    "bin/arm64",
    "bin/aarch64",
    "bin",
    "",
];

/// A part of the CUDA toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The compiler driver.
    Nvcc,
    /// The assembler.
    Ptxas,
    /// The library that compiles at run time.
    Nvrtc,
    /// The checker of running kernels, which is never downloaded.
    ComputeSanitizer,
}

/// A tool, and how it was found.
#[derive(Clone, Debug)]
pub struct Found {
    /// Its absolute path.
    pub path: PathBuf,
    /// The setting or kind of place that led to it.
    pub origin: &'static str,
}

impl Tool {
    /// Its name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Ptxas => "ptxas",
            Self::Nvrtc => "NVRTC",
            Self::ComputeSanitizer => "compute-sanitizer",
        }
    }

    /// The tool in a toolkit's directory, or in that directory's `bin`.
    pub fn inside(self, root: &Path) -> Option<PathBuf> {
        let found = match self {
            Self::Nvrtc => NVRTC_DIRS
                .iter()
                .find_map(|dir| newest_first(&root.join(dir), is_nvrtc).pop()),
            Self::Nvcc | Self::Ptxas | Self::ComputeSanitizer => {
                let file = format!("{}{EXE_SUFFIX}", self.name());
                let candidates = [root.join("bin").join(&file), root.join(&file)];
                candidates.into_iter().find(|path| path.is_file())
            }
        };
        std::path::absolute(found?).ok()
    }

    /// The tool in a directory that pip has installed NVIDIA's wheels into.
    pub(crate) fn in_wheels(self, target: &Path) -> Option<PathBuf> {
        wheel_roots(target)
            .iter()
            .find_map(|root| self.inside(root))
    }
}

/// Some toolkits have a second build of the library, with `alt` in its name, which is left alone.
fn is_nvrtc(name: &str) -> bool {
    let is_library = name.starts_with("libnvrtc.so") || name.starts_with("nvrtc64_");
    is_library && !name.contains("alt")
}

/// The toolkit directories that NVIDIA's wheels have installed in a `site-packages`.
pub(crate) fn wheel_roots(site_packages: &Path) -> Vec<PathBuf> {
    // Up to CUDA 12 each wheel has a directory such as `cuda_nvrtc`; later ones share `cu13`.
    let is_toolkit = |name: &str| {
        let major = name.strip_prefix("cu");
        name.starts_with("cuda_nv") || major.is_some_and(|major| major.parse::<u8>().is_ok())
    };
    newest_first(&site_packages.join("nvidia"), is_toolkit)
}
