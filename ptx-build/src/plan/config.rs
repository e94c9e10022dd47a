//! What a [`Build`](crate::Build) has been told.

use super::{cpu_options::CpuOptions, cutlass::Cutlass, flags};
use crate::{
    error::{Error, Result},
    exec::{Script, files::as_argument},
};
use ptx_toolkit::Options;
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

/// nvcc's level `max` is little faster than this one, and `min` little faster than none.
const FAST_COMPILE_FLAG: &str = "--Ofast-compile=mid";

/// The variables that name the host compiler. The first that is set counts; the second is CMake's.
const HOST_VARIABLES: [&str; 2] = ["NVCC_CCBIN", "CUDAHOSTCXX"];

/// How the code in a fatbin is compressed, which [`Build::compression`](crate::Build::compression)
/// sets.
///
/// The driver decompresses the code when it loads the module.
///
/// ```no_run
/// use ptx_build::{Build, Compression};
///
/// Build::new().dir("kernels").compression(Compression::Size).compile();
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// `Balance` with CUDA 13 and later. With CUDA 12, a format that every driver for CUDA 12
    /// reads.
    #[default]
    Auto,
    /// No compression.
    None,
    /// The compression that is fastest to load.
    Speed,
    /// About half the size of `Speed`. Needs CUDA 12.8 to build and driver 550 to run.
    Balance,
    /// The smallest, and much slower to build. Needs CUDA 12.8 to build and driver 550 to run.
    Size,
}

/// The settings of one build. Each field is documented at the method of `Build` that sets it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) dirs: Vec<PathBuf>,
    pub(crate) excludes: Vec<String>,
    pub(crate) name: Option<String>,
    pub(crate) includes: Vec<PathBuf>,
    pub(crate) cutlass: Option<Cutlass>,
    /// Each is `NAME` or `NAME=value`.
    pub(crate) defines: Vec<String>,
    pub(crate) flags: Vec<String>,
    pub(crate) instances: Vec<String>,
    /// Why the first argument of `instantiate` that could not be expanded was refused.
    pub(crate) refused_instances: Option<String>,
    pub(crate) archs: Option<Vec<String>>,
    pub(crate) min_arch: Option<String>,
    pub(crate) also_archs: Vec<String>,
    pub(crate) no_ptx_fallback: bool,
    pub(crate) options: Options,
    pub(crate) compression: Compression,
    pub(crate) split: bool,
    pub(crate) fast_compile: bool,
    pub(crate) relocatable: bool,
    pub(crate) link_time_optimization: bool,
    pub(crate) launchers: bool,
    pub(crate) shared_cudart: bool,
    pub(crate) toolkit_dir: Option<PathBuf>,
    pub(crate) host_compiler: Option<PathBuf>,
    pub(crate) prebuilt: Option<PathBuf>,
    pub(crate) cpu: bool,
    pub(crate) cpu_options: CpuOptions,
    pub(crate) deny_spills: bool,
    pub(crate) register_budget: Option<u32>,
    pub(crate) size_budget: Option<u64>,
}

impl Config {
    /// The include directories and defines, as a C++ compiler takes them.
    pub(crate) fn includes_and_defines(&self, script: &Script) -> Vec<OsString> {
        let mut args = Vec::new();
        let cutlass_dirs = self.cutlass.iter().flat_map(Cutlass::include_dirs);
        for dir in self.includes.iter().cloned().chain(cutlass_dirs) {
            let mut arg = OsString::from("-I");
            arg.push(as_argument(&script.relative(&dir)));
            args.push(arg);
        }
        for define in &self.defines {
            args.push(format!("-D{define}").into());
        }
        args
    }

    /// The name by which sources include `path`, if it belongs to the CUTLASS that was found.
    pub(crate) fn cutlass_header<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.cutlass.as_ref()?.header_name(path)
    }

    /// Those of the raw flags that any C++ preprocessor takes.
    pub(crate) fn preprocessor_flags(&self) -> Vec<&str> {
        flags::for_preprocessor(&self.flags)
    }

    /// The host compiler that the build or a variable names.
    pub(crate) fn chosen_host_compiler(&self, script: &Script) -> Option<PathBuf> {
        let by_variable = || HOST_VARIABLES.iter().find_map(|name| script.env.get(name));
        self.host_compiler
            .clone()
            .or_else(|| by_variable().map(PathBuf::from))
    }

    /// Every flag that nvcc is given: the typed options, and then the raw flags.
    pub(crate) fn nvcc_flags(&self) -> Vec<String> {
        let mut flags = self.options.nvcc_flags();
        if self.fast_compile {
            flags.push(FAST_COMPILE_FLAG.into());
        }
        flags.extend_from_slice(&self.flags);
        flags
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.cpu && self.relocatable {
            return Err(Error::input(
                "`cpu` compiles each file alone, so it cannot be combined with `relocatable`",
            ));
        }
        self.options.validate().map_err(Error::input)?;
        if self.link_time_optimization && !self.relocatable {
            return Err(Error::input(
                "`link_time_optimization` works across files; add `.relocatable(true)`",
            ));
        }
        if let Some(cutlass) = &self.cutlass {
            cutlass.parsed_version()?;
        }
        for define in &self.defines {
            validate_define(define)?;
        }
        if let Some(reason) = &self.refused_instances {
            return Err(Error::input(reason));
        }
        for instance in &self.instances {
            validate_instance(instance)?;
        }
        flags::refuse_host_compiler(&self.flags)
    }
}

fn validate_define(define: &str) -> Result<()> {
    let name = define.split(['=', '(']).next().unwrap_or_default();
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_identifier && !define.contains(['\n', '\r', '\0']) {
        return Ok(());
    }
    Err(Error::input(format!(
        "the define {define:?} is wrong: the name must be an identifier, \
         and the value must fit on one line"
    )))
}

/// An instance is pasted into C++, so it must not be able to end its statement or line.
fn validate_instance(instance: &str) -> Result<()> {
    let has_arguments = instance.contains('<') && instance.ends_with('>');
    if has_arguments && !instance.contains(['\n', '\r', ';', '#']) {
        return Ok(());
    }
    Err(Error::input(format!(
        "cannot instantiate {instance:?}: write it like `reduce::sum<float, 256>`"
    )))
}
