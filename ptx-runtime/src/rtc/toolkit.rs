//! The choice of a CUDA toolkit, and what can be asked of one directly.

use super::{assemble::assemble_cached, location::Location, nvrtc::Nvrtc};
use crate::{dynamic::Image, error::Error};
use ptx_manifest::Arch;
use ptx_toolkit::Options;
use std::path::{Path, PathBuf};

/// Says where to look for NVRTC and ptxas.
///
/// ```no_run
/// let toolkit = ptx_runtime::rtc::Toolkit::new();
/// println!("NVRTC compiles for GPUs up to {}", toolkit.newest_arch()?);
/// # Ok::<(), ptx_runtime::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Toolkit {
    pub(super) preferred: Option<PathBuf>,
}

impl Toolkit {
    /// Searches the same places as `ptx-build` does, such as `CUDA_HOME`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Searches this CUDA directory first.
    ///
    /// ```
    /// let toolkit = ptx_runtime::rtc::Toolkit::new().prefer("/usr/local/cuda-13.0");
    /// ```
    pub fn prefer(self, dir: impl AsRef<Path>) -> Self {
        Self {
            preferred: Some(dir.as_ref().into()),
        }
    }

    /// Returns the newest architecture that NVRTC knows. A newer GPU gets PTX for that one.
    ///
    /// # Errors
    ///
    /// [`Error::ToolNotFound`] if NVRTC cannot be loaded.
    pub fn newest_arch(&self) -> Result<Arch, Error> {
        let location = Location::find(self.preferred.as_deref());
        Ok(Nvrtc::load(&location)?.newest())
    }

    /// Like the function [`assemble`], with this toolkit's ptxas.
    ///
    /// # Errors
    ///
    /// The errors of [`assemble`].
    pub fn assemble(&self, ptx: &str, arch: Arch, options: &Options) -> Result<Image, Error> {
        assemble_cached(ptx, arch, options, self.preferred.as_deref())
    }
}

/// Turns PTX into a cubin with ptxas, or with the driver if there is no ptxas.
///
/// To assemble for a GPU, pass its [`Device::arch`](crate::Device::arch). [`Toolkit::assemble`]
/// lets you choose the toolkit.
///
/// ```
/// # use ptx_runtime::{Arch, Error, rtc::{self, Image, Options}};
/// fn for_hopper(ptx: &str) -> Result<Image, Error> {
///     rtc::assemble(ptx, Arch::new(9, 0), &Options::new().max_registers(64))
/// }
/// ```
///
/// # Errors
///
/// - [`Error::InvalidUse`] if the options are out of range or contradict each other.
/// - [`Error::InvalidImage`] if the text is truncated or is not PTX.
/// - [`Error::Compile`], with the log, if the assembler rejects the code.
/// - [`Error::ToolNotFound`] if there is no ptxas, and the driver is missing or lacks an option.
pub fn assemble(ptx: &str, arch: Arch, options: &Options) -> Result<Image, Error> {
    Toolkit::new().assemble(ptx, arch, options)
}
