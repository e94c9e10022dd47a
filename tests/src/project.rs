//! A directory of sources with a cache of its own, and commands that run in it.

use ptx_build::tooling::{BundleOptions, Vendored, write_bundles};
use ptx_manifest::{Interface, Json, Manifest, decode_text, readers::fatbin};
use ptx_toolkit::{Env, Release, Tool};
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;

/// Variables of the test's own process that would change what a build script does.
const NOT_INHERITED: [&str; 10] = [
    "CARGO_NET_OFFLINE",
    "PTX_OFFLINE",
    "PTX_MIRROR",
    "RUSTC",
    "PTX_ARCHS",
    "CUDAARCHS",
    "CUDA_COMPUTE_CAP",
    "TORCH_CUDA_ARCH_LIST",
    "CARGO_MAKEFLAGS",
    "CARGO_MANIFEST_DIR",
];

/// The nvcc that built the test kernels.
pub fn nvcc() -> PathBuf {
    ptx_toolkit::find_tool(Tool::Nvcc, &Env::default(), None)
        .unwrap()
        .path
}

/// A script that runs the real nvcc, and has `sed` apply `edit` to its plan and its version.
pub fn future_nvcc(edit: &str) -> String {
    let nvcc = nvcc();
    format!(
        "#!/bin/sh\ncase \"$1\" in\n\
         --dryrun|--version) {nvcc:?} \"$@\" 2>&1 | sed '{edit}';;\n\
         *) exec {nvcc:?} \"$@\";;\nesac\n"
    )
}

/// Downloads NVRTC, unless the machine has it.
pub fn install_nvrtc() {
    if ptx_toolkit::find_tool(Tool::Nvrtc, &Env::default(), None).is_err() {
        let release: Release = env!("PTX_FETCH_TOOLKIT").parse().unwrap();
        release.fetch(Tool::Nvrtc, None, false).unwrap();
    }
}

/// A command for a program that was built for the tests' target, behind its emulator if it has one.
pub fn on_target(program: impl AsRef<Path>) -> Command {
    let Some(runner) = cargo_setting("RUNNER") else {
        return Command::new(program.as_ref());
    };
    let mut command = Command::new(runner);
    command.arg(program.as_ref());
    command
}

/// What a variable tells Cargo about the tests' target.
fn cargo_setting(name: &str) -> Option<OsString> {
    let target = env!("TARGET").to_uppercase().replace('-', "_");
    std::env::var_os(format!("CARGO_TARGET_{target}_{name}"))
}

/// A command that has run to its end.
pub struct Ran {
    /// Whether its exit status was 0.
    pub success: bool,
    /// Its standard output, followed by its standard error.
    pub output: String,
}

impl Ran {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        let finished = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let printed = [finished.stdout, finished.stderr].concat();
        Self {
            success: finished.status.success(),
            output: decode_text(&printed).into_owned(),
        }
    }

    /// Asserts success and these pieces of output, and returns all of it.
    #[track_caller]
    pub fn succeeds(self, pieces: &[&str]) -> String {
        self.expect(true, pieces)
    }

    /// Asserts failure without a panic and these pieces of output, and returns all of it.
    #[track_caller]
    pub fn fails(self, pieces: &[&str]) -> String {
        self.expect(false, pieces)
    }

    #[track_caller]
    fn expect(self, success: bool, pieces: &[&str]) -> String {
        let missing: Vec<_> = pieces
            .iter()
            .filter(|piece| !self.output.contains(**piece))
            .collect();
        let panicked = self.output.contains("panicked at");
        assert!(
            self.success == success && missing.is_empty() && !panicked,
            "missing {missing:?} in:\n{}",
            self.output_without_system_headers()
        );
        self.output
    }

    /// A build watches hundreds of system headers, whose lines would bury the cause of a failure.
    fn output_without_system_headers(&self) -> String {
        let lines: Vec<_> = self
            .output
            .lines()
            .filter(|line| !line.starts_with("cargo:rerun-if-changed=/usr"))
            .collect();
        lines.join("\n")
    }
}

/// A temporary directory with `package`, `out` and `cache` in it.
pub struct Project {
    dir: TempDir,
    script: &'static str,
}

impl Project {
    /// A package with these names and texts. `script` is the path of the `script` program.
    pub fn new(script: &'static str, files: &[(&str, &str)]) -> Self {
        let project = Self {
            dir: tempfile::tempdir().unwrap(),
            script,
        };
        fs::create_dir(project.path("")).unwrap();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// A path in the package; `../` leads beside it.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(beside) => self.dir.path().join(beside),
            None => self.dir.path().join("package").join(name),
        }
    }

    /// Writes a file, as a program if it starts with `#!`.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        let bytes = bytes.as_ref();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if bytes.starts_with(b"#!") {
            write_program(&path, bytes);
        } else {
            fs::write(path, bytes).unwrap();
        }
    }

    /// Copies the files in and below a directory into the package.
    pub fn copy_from(&self, dir: &Path) {
        for path in crate::files_below(dir) {
            let name = path.strip_prefix(dir).unwrap().to_str().unwrap();
            self.write(name, fs::read(&path).unwrap());
        }
    }

    /// Compiles with these arguments and variables and writes the bundles, as `cargo ptx vendor` does.
    pub fn vendor(&self, arguments: &str, variables: &[(&str, &str)]) {
        self.vendor_with(arguments, variables, BundleOptions::default());
    }

    /// The same with these options.
    pub fn vendor_with(
        &self,
        arguments: &str,
        variables: &[(&str, &str)],
        options: BundleOptions<'_>,
    ) -> Vec<Vendored> {
        let request = [
            ("PTX_VENDOR", "write package"),
            ("CARGO_PKG_NAME", "package"),
        ];
        self.build_with(arguments, &[variables, &request].concat())
            .succeeds(&[]);
        write_bundles(&self.path("../out/ptx"), &self.path(""), options).unwrap()
    }

    /// Replaces text that a file must have.
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{from} is not in {name}");
        self.write(name, text.replace(from, to));
    }

    /// The build script with these `method=value` arguments.
    pub fn script(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.script);
        command
            .args(arguments)
            .current_dir(self.path(""))
            .env("OUT_DIR", self.path("../out"))
            .env("PTX_CACHE_DIR", self.path("../cache"))
            .env("NVCC", nvcc())
            .env("TARGET", env!("TARGET"))
            .env("HOST", env!("TARGET"));
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        command
    }

    /// Runs the script with arguments that spaces separate.
    pub fn build(&self, arguments: &str) -> Ran {
        self.build_with(arguments, &[])
    }

    /// Runs the script with these variables.
    pub fn build_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Ran {
        let arguments: Vec<_> = arguments.split_whitespace().collect();
        Ran::of(self.script(&arguments).envs(variables.iter().copied()))
    }

    /// The modules of the last build.
    pub fn modules(&self) -> Vec<Built> {
        Built::all_in(&self.path("../out"))
    }

    /// The first module of the last build.
    pub fn module(&self) -> Built {
        self.modules().remove(0)
    }
}

/// Has `install` write the program. If this process opened it for writing, a child that another
/// test forks meanwhile would inherit the handle, and running it would fail with "Text file busy".
fn write_program(path: &Path, bytes: &[u8]) {
    let draft = path.with_extension("text");
    fs::write(&draft, bytes).unwrap();
    Ran::of(Command::new("install").arg(draft).arg(path)).succeeds(&[]);
}

/// All that a build wrote for one module.
#[derive(PartialEq)]
pub struct Built {
    /// Its entry in the manifest.
    pub module: ptx_manifest::Module,
    /// Its signatures.
    pub interface: Interface,
    /// Its code.
    pub fatbin: Vec<u8>,
}

impl Built {
    /// The modules in an `OUT_DIR`.
    pub fn all_in(out_dir: &Path) -> Vec<Self> {
        let read = |name: &str| fs::read(out_dir.join("ptx").join(name)).unwrap();
        let manifest = Manifest::from_json(&read("manifest.json")).unwrap();
        let mut modules = Vec::new();
        for module in manifest.modules {
            let interface = match module.interface {
                Some(_) => Interface::from_json(&read(&module.interface_file())).unwrap(),
                None => Interface::default(),
            };
            let fatbin = match module.fatbin {
                Some(_) => read(&module.fatbin_file()),
                None => Vec::new(),
            };
            modules.push(Self {
                module,
                interface,
                fatbin,
            });
        }
        modules
    }

    /// The embedded targets, as text.
    pub fn targets(&self) -> String {
        ptx_manifest::join(self.module.targets())
    }

    /// The unpacked image for a target such as `sm_80` or `compute_80`.
    pub fn image(&self, target: &str) -> Vec<u8> {
        let images = fatbin::read(&self.fatbin).unwrap().images;
        let image = images
            .iter()
            .find(|image| image.target.to_string() == target)
            .unwrap_or_else(|| panic!("there is no image for {target}"));
        image.unpack().unwrap().unwrap().into_owned()
    }
}

/// A directory with the stand-in driver in it, built with these macros.
pub fn stand_in_driver(macros: &[&str]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/driver.c");
    let mut command = Command::new(cargo_setting("LINKER").unwrap_or("cc".into()));
    command
        .args(["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"])
        .args([source, "-o", "libcuda.so"])
        .args(macros.iter().map(|text| format!("-D{text}")))
        .current_dir(&dir);
    Ran::of(&mut command).succeeds(&[]);

    // The linker looks for the first name, and the loader for the second.
    let linked = dir.path().join("libcuda.so");
    let loaded = dir.path().join("libcuda.so.1");
    fs::copy(linked, loaded).unwrap();
    dir
}
