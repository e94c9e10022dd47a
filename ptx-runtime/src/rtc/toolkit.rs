//! The choice of a CUDA toolkit, and what can be asked of one directly.

use super::{assemble::assemble_cached, location::Location, nvrtc::Nvrtc};
use crate::{dynamic::Image, error::Error};
use ptx_manifest::Arch;
use ptx_toolkit::Options;
use std::path::{Path, PathBuf};

/// Where NVIDIA's tools are looked for.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Toolkit {
    pub(super) preferred: Option<PathBuf>,
}

impl Toolkit {
    /// The usual places, as for a build.
    pub fn new() -> Self {
        Self::default()
    }

    /// Searches this CUDA directory first.
    pub fn prefer(self, dir: impl AsRef<Path>) -> Self {
        Self {
            preferred: Some(dir.as_ref().into()),
        }
    }

    /// The newest architecture that NVRTC has. A newer GPU gets its PTX.
    pub fn newest_arch(&self) -> Result<Arch, Error> {
        let location = Location::find(self.preferred.as_deref());
        Ok(Nvrtc::load(&location)?.newest())
    }

    /// Turns PTX into a cubin with ptxas, or with the driver where there is no ptxas.
    pub fn assemble(&self, ptx: &str, arch: Arch, options: &Options) -> Result<Image, Error> {
        assemble_cached(ptx, arch, options, self.preferred.as_deref())
    }
}

/// Turns PTX into a cubin with ptxas, or with the driver where there is no ptxas.
///
/// [`Toolkit::assemble`] does the same with a preferred CUDA directory. For a GPU, pass its
/// [`Device::arch`](crate::Device::arch).
pub fn assemble(ptx: &str, arch: Arch, options: &Options) -> Result<Image, Error> {
    Toolkit::new().assemble(ptx, arch, options)
}
