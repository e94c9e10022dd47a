//! Chooses GCC or Clang. For MSVC's targets that is Clang, with Visual Studio's headers.

use crate::{
    error::{Error, ErrorKind, Result},
    exec::Script,
};
use ptx_toolkit::{Env, find_on_path};
use std::{
    ffi::OsString,
    fmt::Display,
    path::{Path, PathBuf},
};

const CLANG: &str = "clang++.exe";

/// Why a build for MSVC has no code for the CPU.
pub(super) const NO_CLANG: &str = "`.cpu(true)` needs Clang on Windows, and it was not found; \
    install LLVM or Visual Studio's \"C++ Clang tools for Windows\", or point CXX at clang++.exe";

/// A compiler that takes GCC's options.
pub(super) struct Toolchain {
    pub(super) program: PathBuf,
    /// The options that choose the target and optimise for it.
    pub(super) args: Vec<OsString>,
    pub(super) env: Vec<(OsString, OsString)>,
    pub(super) is_clang: bool,
}

impl Toolchain {
    /// There is none if the machine has only MSVC.
    pub(super) fn find(script: &Script, cc: &cc::Build, target: &str) -> Result<Option<Self>> {
        let tool = cc
            .try_get_compiler()
            .map_err(|error| unusable(target, error))?;
        let program = find_on_path(tool.path().as_os_str())
            .ok_or_else(|| unusable(target, format!("{} was not found", tool.path().display())))?;
        let env = tool
            .get_envs()
            .map(|(name, value)| (name.into(), value.into()));
        let mut toolchain = Self {
            program,
            args: tool.args().to_vec(),
            env: env.collect(),
            is_clang: tool.is_like_clang(),
        };
        if tool.is_like_msvc() {
            let Some(clang) = find_clang(script, &toolchain.program, target) else {
                return Ok(None);
            };
            toolchain.program = clang;
            toolchain.args = vec![format!("--target={target}").into(), "-O3".into()];
            toolchain.is_clang = true;
        }
        if is_msvc(target) {
            // By these, Microsoft's headers tell the linker which C runtime they were read for.
            toolchain.args.push("-D_MT".into());
            if !Script::links_c_runtime_statically() {
                toolchain.args.push("-D_DLL".into());
            }
        }
        script.watch(&toolchain.program);
        Ok(Some(toolchain))
    }
}

pub(super) fn is_msvc(target: &str) -> bool {
    target.ends_with("-msvc")
}

/// Neither of its installers puts Clang into PATH by default.
fn find_clang(script: &Script, cl: &Path, target: &str) -> Option<PathBuf> {
    let beside_clang_cl = cl.with_file_name(CLANG);
    let programs = Env::unwatched("ProgramFiles").map(PathBuf::from);
    let from_llvm = programs.map(|dir| dir.join("LLVM").join("bin").join(CLANG));
    let found = find_on_path(beside_clang_cl.as_os_str())
        .or_else(|| find_on_path("clang++".as_ref()))
        .or_else(|| from_llvm.filter(|path| path.is_file()))
        .or_else(|| {
            Some(
                cc::windows_registry::find_tool(target, CLANG)?
                    .path()
                    .into(),
            )
        });
    if found.is_none() {
        script.env.get("PATH");
    }
    found
}

pub(super) fn unusable(target: &str, reason: impl Display) -> Error {
    ErrorKind::Toolkit.with(format!(
        "`.cpu(true)` needs GCC or Clang for {target}, but {reason}; install one, or point CXX at it"
    ))
}
