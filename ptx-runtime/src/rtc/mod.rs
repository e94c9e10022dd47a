//! Compiles kernels at run time. Needs the feature `rtc`.
//!
//! [`Specialization`] compiles a CUDA C++ kernel or template with NVRTC, and [`assemble`] turns PTX
//! into a cubin with ptxas.
//!
//! ```no_run
//! use ptx_runtime::{Device, rtc::{Sources, Specialization}};
//!
//! let text = "template <int N> __global__ void scale(float* x) { *x *= N; }";
//! let sources = Sources::from_files([("scale.cu", text)])?;
//! let context = ptx_runtime::context(0)?;
//! let arch = Device::of(&context)?.arch();
//! let times_eight = Specialization::new(&sources, "scale.cu", "scale<8>");
//! let kernel = times_eight.compile::<(&mut [f32],)>(arch)?;
//! # Ok::<(), ptx_runtime::Error>(())
//! ```
//!
//! Results are cached on disk for later processes, and the last 256 of each kind also in memory.

mod assemble;
mod cache;
mod location;
mod names;
mod nvrtc;
mod program;
mod reflect;
mod sources;
mod specialize;
mod toolkit;

pub use crate::dynamic::Image;
pub use assemble::assemble;
#[cfg(feature = "include_dir")]
pub use include_dir;
pub use ptx_toolkit::{CppStandard, LoadCaching, OptLevel, Options, StoreCaching};
pub use sources::Sources;
pub use specialize::Specialization;
pub use toolkit::Toolkit;
