//! Compiles CUDA kernels from a build script, for `ptx-runtime` to embed and launch.
//!
//! ```no_run
//! // build.rs
//! ptx_build::Build::new().dir("kernels").archs(["80", "90"]).compile();
//! ```
//!
//! Each source file becomes one *module*: a compressed fatbin with code for every target, and the
//! signatures that the compiler found in it. Building needs nvcc and a C++ compiler, but no GPU.

mod artifact;
mod builder;
mod bundle;
mod cpp;
mod cpu;
mod cuda;
mod error;
mod exec;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod interface;
mod opencl;
mod output;
mod pipeline;
mod plan;
mod precompiled;
mod publish;
mod resolve;
#[doc(hidden)]
pub mod tooling;

pub use builder::{Build, compile_all, try_compile_all};
pub use error::{Error, ErrorKind};
pub use output::{CpuKernel, CpuObject, Module, Output};
pub use plan::{Compression, CpuOptions, Relocation};
pub use ptx_manifest::{Arch, Code, ParseArchError, Suffix, Target};
pub use ptx_toolkit::{CppStandard, LoadCaching, OptLevel, Options, StoreCaching};
