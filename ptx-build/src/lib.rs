//! Compiles CUDA kernels from a build script, for `ptx-runtime` to embed and launch.
//!
//! ```no_run
//! // build.rs
//! ptx_build::Build::new().dir("kernels").archs(["80", "90"]).compile();
//! ```
//!
//! Each source file becomes one *module*: a compressed fatbin with code for every target, and the
//! signatures that the compiler found in it. Building needs nvcc and a C++ compiler, but no GPU.

mod budgets;
mod builder;
mod bundle;
mod cargo;
mod clangd;
mod compile;
mod config;
mod cpp;
mod cpu;
mod cuda;
mod error;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod jobs;
mod opencl;
mod output;
mod plan;
mod prepare;
mod run;
#[doc(hidden)]
pub mod tooling;
mod toolkit;

pub use builder::{Build, compile_all, try_compile_all};
pub use config::Compression;
pub use cpu::{CpuKernel, CpuObject, CpuOptions, Relocation};
pub use error::{Error, ErrorKind};
pub use output::{Module, Output};
pub use ptx_manifest::{Arch, Code, ParseArchError, Suffix, Target};
pub use ptx_toolkit::{CppStandard, LoadCaching, OptLevel, Options, StoreCaching};
