//! Compiles at run time: PTX to machine code, and C++ templates to kernels.
//!
//! ```no_run
//! # fn main() -> Result<(), ptx_runtime::Error> {
//! use ptx_runtime::{Device, rtc::{Sources, Specialization}};
//!
//! let sources = Sources::from_files([("scale.cu", "template <int N> __global__ void scale(float* x) { *x *= N; }")])?;
//! let arch = Device::of(&*ptx_runtime::context(0)?)?.arch();
//! let scale = Specialization::new(&sources, "scale.cu", "scale<8>").compile::<(&mut [f32],)>(arch)?;
//! # Ok(()) }
//! ```
//!
//! Results are kept on disk across processes, and the last 256 in memory.

mod assemble;
mod memory;
mod nvrtc;
mod sources;
mod specialize;
mod verify;

pub use crate::dynamic::Image;
#[cfg(feature = "include_dir")]
pub use include_dir;
pub use ptx_toolkit::{CppStandard, LoadCaching, OptLevel, Options, StoreCaching};
pub use sources::Sources;
pub use specialize::Specialization;

use crate::{Arch, Error};
use ptx_toolkit::{Cache, Key, Parts};
use std::path::{Path, PathBuf};

/// Where NVIDIA's tools are looked for.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Toolkit {
    preferred: Option<PathBuf>,
}

impl Toolkit {
    /// The usual places, as for a build.
    pub fn new() -> Self {
        Self::default()
    }

    /// Searches this CUDA folder first.
    pub fn prefer(self, dir: impl AsRef<Path>) -> Self {
        Self {
            preferred: Some(dir.as_ref().into()),
        }
    }

    /// The newest architecture that NVRTC has. A newer card gets its PTX.
    pub fn newest_arch(&self) -> Result<Arch, Error> {
        Ok(nvrtc::Nvrtc::load(&nvrtc::Location::find(self))?.newest())
    }
}

/// Turns PTX into a cubin with ptxas, or with the driver where there is no ptxas.
///
/// [`Toolkit::assemble`] does the same with a preferred CUDA folder. For a card, pass its
/// [`Device::arch`](crate::Device::arch).
pub fn assemble(ptx: &str, arch: Arch, options: &Options) -> Result<Image, Error> {
    Toolkit::new().assemble(ptx, arch, options)
}

/// The result from the cache on disk, or from `make`.
fn through_disk<const N: usize>(
    name: &str,
    key: Key,
    make: impl FnOnce() -> Result<Parts<N>, Error>,
) -> Result<Parts<N>, Error> {
    let cache = Cache::from_env().map_err(|reason| Error::invalid_use(name, reason))?;
    cache.get_or_make(key, make).inspect(|_| cache.trim())
}
