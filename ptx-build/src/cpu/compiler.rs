//! The C++ compiler for the CPU, and the headers that stand in for NVIDIA's.

use crate::{
    cargo::Script,
    config::Config,
    error::{Error, ErrorKind, Result},
    output::write_if_changed,
};
use ptx_toolkit::{Env, Key, find_on_path};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

macro_rules! headers {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../include/", $name)))),*] };
}

const HEADERS: [(&str, &str); 8] = headers!("assert.h" "ptx_cpu.h" "ptx_cpu_atomics.h" "ptx_cpu_block.h"
    "ptx_cpu_floats.h" "ptx_cpu_math.h" "ptx_cpu_sync.h" "ptx_cpu_vectors.h");
const FLOAT_HEADERS: &str = "cuda_fp16.h cuda_bf16.h cuda_fp8.h";
/// Including these is harmless; using what they would declare is reported by name.
const EMPTY_HEADERS: &str = "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h \
    vector_types.h vector_functions.h mma.h cooperative_groups.h";

/// CUDA code puns types freely, and neither throws nor reads `errno`. Nothing of libstdc++ is linked.
const FLAGS: &str = "-fno-strict-aliasing -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-math-errno \
    -fno-trapping-math -w";

pub(crate) struct Compiler {
    program: PathBuf,
    args: Vec<OsString>,
    archiver: Command,
    /// The folder of our headers.
    pub(super) headers: PathBuf,
    /// Whether the object is for Cargo's target.
    pub(super) links: bool,
    pub(super) prefix: String,
    /// Covers the program, its flags and our headers.
    pub(super) key: Key,
}

impl Compiler {
    pub(crate) fn find(script: &Script, config: &Config) -> Result<Self> {
        let cargos = |name| {
            Env::unwatched(name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let options = &config.cpu_options;
        let target = options.target.clone().unwrap_or_else(|| cargos("TARGET"));
        let links = target == cargos("TARGET");
        let unusable = |reason: String| {
            ErrorKind::Toolkit.with(format!("`.cpu(true)` needs GCC or Clang for {target}, but {reason}; install one, or point CXX at it"))
        };
        for name in ["CXX", "CXXFLAGS", "AR"] {
            let spellings = [
                name.into(),
                format!("HOST_{name}"),
                format!("TARGET_{name}"),
                format!("{name}_{target}"),
                format!("{name}_{}", target.replace('-', "_")),
            ];
            spellings
                .iter()
                .filter(|name| !name.contains(['\n', '\r']))
                .for_each(|name| script.instruct("rerun-if-env-changed", name));
        }
        let mut build = cc::Build::new();
        build
            .cpp(true)
            .target(&target)
            .host(&cargos("HOST"))
            .opt_level(3)
            .debug(false)
            .pic(false)
            .warnings(false);
        build
            .cargo_metadata(false)
            .cargo_warnings(false)
            .inherit_rustflags(false)
            .out_dir(script.dir());
        let tool = build
            .try_get_compiler()
            .map_err(|error| unusable(error.to_string()))?;
        let program = find_on_path(tool.path().as_ref())
            .ok_or_else(|| unusable(format!("{} was not found", tool.path().display())))?;
        if tool.is_like_msvc() {
            return Err(unusable(format!("{} is MSVC", program.display())));
        }
        script.watch(&program);

        let mut args = tool.args().to_vec();
        let features = if links {
            cargos("CARGO_CFG_TARGET_FEATURE")
        } else {
            String::new()
        };
        args.extend(
            options
                .flags(&target, &features)?
                .into_iter()
                .map(OsString::from),
        );
        let is_cpp20 = config
            .options
            .compiler_flags()
            .iter()
            .chain(&config.flags)
            .any(|flag| flag.ends_with("c++20"));
        args.extend(
            FLAGS
                .split(' ')
                .chain([if is_cpp20 {
                    "-std=gnu++20"
                } else {
                    "-std=gnu++17"
                }])
                .map(OsString::from),
        );
        if script
            .env
            .switch("PTX_CPU_SANITIZE")
            .map_err(Error::input)?
            .unwrap_or(false)
        {
            // The sanitizer does not know that fibers switch stacks, so it leaves stacks alone.
            args.extend(
                ["-fsanitize=address", "--param=asan-stack=0", "-g", "-O1"].map(OsString::from),
            );
            script.instruct("rustc-link-lib", "asan");
        }
        let key = HEADERS.iter().fold(
            Key::for_purpose("cpu").add_program(&program).add_all(&args),
            |key, (_, text)| key.add(text),
        );
        let package = Key::of(cargos("CARGO_PKG_NAME") + " " + &cargos("CARGO_PKG_VERSION"));
        Ok(Self {
            archiver: build
                .try_get_archiver()
                .map_err(|error| unusable(error.to_string()))?,
            headers: write_headers(script)?,
            prefix: options
                .prefix
                .clone()
                .unwrap_or_else(|| format!("ptx_{package:.12}_")),
            key: key.finish(),
            program,
            args,
            links,
        })
    }

    pub(super) fn command(&self, dir: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(dir);
        command
    }

    pub(super) fn archiver(&self, dir: &Path) -> Command {
        let mut command = Command::new(self.archiver.get_program());
        command
            .args(self.archiver.get_args())
            .current_dir(dir)
            .env("ZERO_AR_DATE", "1");
        command
    }
}

fn write_headers(script: &Script) -> Result<PathBuf> {
    let dir = script.dir().join("cpu-include");
    std::fs::create_dir_all(&dir).map_err(Error::io("create", &dir))?;
    let floats = FLOAT_HEADERS
        .split(' ')
        .map(|name| (name, "#include \"ptx_cpu_floats.h\"\n"));
    for (name, text) in HEADERS
        .into_iter()
        .chain(floats)
        .chain(EMPTY_HEADERS.split(' ').map(|name| (name, "")))
    {
        write_if_changed(&dir.join(name), text.as_bytes())?;
    }
    Ok(dir)
}
