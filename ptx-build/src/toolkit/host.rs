//! The C++ compiler that nvcc preprocesses with. It is one for this machine, whatever Cargo's target.

use crate::{
    cargo::Script,
    config::Config,
    error::{Error, ErrorKind, Result},
};
use ptx_toolkit::find_on_path;
use std::{ffi::OsString, path::Path};

#[derive(Default)]
pub(super) struct Host {
    /// What nvcc is told.
    pub(super) flags: Vec<String>,
    /// What the compiler needs around it.
    pub(super) env: Vec<(OsString, OsString)>,
}

impl Host {
    pub(super) fn find(script: &Script, config: &Config) -> Result<Self> {
        let mut host = Self::default();
        let injected = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"]
            .map(|name| script.env.text(name).unwrap_or_default());
        let is_injected = injected
            .iter()
            .any(|flags| flags.contains("-ccbin") || flags.contains("--compiler-bindir"));
        let chosen = config.host_compiler.clone().or_else(|| {
            script
                .env
                .get("NVCC_CCBIN")
                .filter(|_| !is_injected)
                .map(Into::into)
        });
        let mut program = match chosen {
            Some(dir) if dir.is_dir() => Some(script.root.join(dir)),
            Some(program) => Some(find_on_path(program.as_ref()).ok_or_else(|| {
                ErrorKind::Toolkit.with(format!(
                    "the host compiler {} was not found; install it, or choose another",
                    program.display()
                ))
            })?),
            None if is_injected || cfg!(windows) || find_on_path("gcc".as_ref()).is_some() => None,
            None => ["c++", "clang++"]
                .iter()
                .find_map(|name| find_on_path(name.as_ref())),
        };
        if cfg!(windows) {
            if let Some(tool) = cc::windows_registry::find_tool("x86_64-pc-windows-msvc", "cl.exe")
            {
                host.env = tool
                    .get_envs()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect();
                host.flags.push("--use-local-env".into());
                program = program.or_else(|| (!is_injected).then(|| tool.path().into()));
            }
            host.flags.push("-Xcompiler=/Zc:preprocessor".into());
        }
        if let Some(program) = program {
            host.flags
                .extend(["-ccbin".into(), safe_in_shell(&program)?]);
        }
        Ok(host)
    }
}

/// nvcc runs the host compiler once through a shell, with only the folder in quotes.
fn safe_in_shell(program: &Path) -> Result<String> {
    let plain = super::words::without_verbatim_prefix(program);
    let name = program
        .file_name()
        .filter(|_| !program.is_dir())
        .unwrap_or_default()
        .as_encoded_bytes();
    let safe_name = name
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(byte));
    let special: &[char] = if cfg!(windows) {
        &['"', '%']
    } else {
        &['"', '$', '`', '\\', '\n']
    };
    plain.to_str().filter(|text| safe_name && !text.contains(special)).map(String::from).ok_or_else(|| {
        Error::input(format!("nvcc would read the host compiler's path {program:?} as shell; make a link to it with a plainer path"))
    })
}
