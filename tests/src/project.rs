//! A folder of sources with a cache of its own, and commands that run in it.

use ptx_manifest::{Interface, Json, Manifest, readers::fatbin};
use ptx_toolkit::{Env, Tool};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The nvcc that built the test kernels.
pub fn nvcc() -> PathBuf {
    Tool::Nvcc.find(&Env::default(), None).unwrap().path
}

/// What a command printed, and whether it succeeded.
pub struct Ran(pub bool, pub String);

impl Ran {
    /// Runs a command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self(
            output.status.success(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
        )
    }

    #[track_caller]
    fn expect(self, success: bool, pieces: &[&str]) -> String {
        let shown = self
            .1
            .lines()
            .filter(|line| !line.starts_with("cargo::rerun-if-changed=/usr"))
            .collect::<Vec<_>>()
            .join("\n");
        let missing: Vec<_> = pieces
            .iter()
            .filter(|piece| !self.1.contains(**piece))
            .collect();
        assert!(
            self.0 == success && missing.is_empty() && !self.1.contains("panicked at"),
            "missing {missing:?} in:\n{shown}"
        );
        self.1
    }

    /// Asserts success and these pieces of output.
    #[track_caller]
    pub fn succeeds(self, pieces: &[&str]) -> String {
        self.expect(true, pieces)
    }

    /// Asserts failure with these pieces of output, and no panic.
    #[track_caller]
    pub fn fails(self, pieces: &[&str]) -> String {
        self.expect(false, pieces)
    }
}

/// A temporary folder with `package`, `out` and `cache` in it.
pub struct Project {
    dir: tempfile::TempDir,
    script: &'static str,
}

impl Project {
    /// `script` is the path of the `script` program.
    pub fn new(script: &'static str, files: &[(&str, &str)]) -> Self {
        let project = Self {
            dir: tempfile::tempdir().unwrap(),
            script,
        };
        fs::create_dir(project.path("")).unwrap();
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    /// A path in the package; `../` leads beside it.
    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("../").map_or_else(
            || self.dir.path().join("package").join(name),
            |name| self.dir.path().join(name),
        )
    }

    /// Writes a file, as a program if it starts with `#!`.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if bytes.as_ref().starts_with(b"#!") {
            // Another process writes it, or a child that this one forks meanwhile would keep it busy.
            fs::write(path.with_extension("text"), bytes).unwrap();
            Ran::of(
                Command::new("install")
                    .arg(path.with_extension("text"))
                    .arg(path),
            )
            .succeeds(&[]);
        } else {
            fs::write(path, bytes).unwrap();
        }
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
            .env("PTX_CACHE_DIR", self.path("../cache"));
        command
            .env("NVCC", nvcc())
            .env("TARGET", env!("TARGET"))
            .env("HOST", env!("TARGET"));
        for name in [
            "PTX_ARCHS",
            "CUDAARCHS",
            "CUDA_COMPUTE_CAP",
            "CARGO_MAKEFLAGS",
            "CARGO_MANIFEST_DIR",
        ] {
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
        Ran::of(
            self.script(&Vec::from_iter(arguments.split_whitespace()))
                .envs(variables.iter().copied()),
        )
    }

    /// The modules of the last build.
    pub fn modules(&self) -> Vec<Built> {
        Built::all_in(&self.path("../out"))
    }

    /// Its first module.
    pub fn module(&self) -> Built {
        self.modules().remove(0)
    }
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
        let built = |module: ptx_manifest::Module| Self {
            interface: module
                .interface
                .as_ref()
                .map_or_else(Interface::default, |_| {
                    Interface::from_json(&read(&module.interface_file())).unwrap()
                }),
            fatbin: module
                .fatbin
                .as_ref()
                .map_or(vec![], |_| read(&module.fatbin_file())),
            module,
        };
        Manifest::from_json(&read("manifest.json"))
            .unwrap()
            .modules
            .into_iter()
            .map(built)
            .collect()
    }

    /// The embedded targets, as text.
    pub fn targets(&self) -> String {
        ptx_manifest::join(self.module.targets())
    }

    /// The unpacked image for a target such as `sm_80` or `compute_80`.
    pub fn image(&self, target: &str) -> Vec<u8> {
        let images = fatbin::read(&self.fatbin).unwrap().images;
        images
            .iter()
            .find(|image| image.target.to_string() == target)
            .unwrap()
            .unpack()
            .unwrap()
            .unwrap()
            .into_owned()
    }
}

/// A folder with the stand-in driver in it, built with these macros.
pub fn stand_in_driver(macros: &[&str]) -> tempfile::TempDir {
    let (dir, source) = (
        tempfile::tempdir().unwrap(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/driver.c"),
    );
    let mut command = Command::new("cc");
    command
        .args([
            "-shared",
            "-fPIC",
            "-Wl,-soname,libcuda.so.1",
            source,
            "-o",
            "libcuda.so",
        ])
        .args(macros.iter().map(|text| format!("-D{text}")));
    Ran::of(command.current_dir(&dir)).succeeds(&[]);
    fs::copy(
        dir.path().join("libcuda.so"),
        dir.path().join("libcuda.so.1"),
    )
    .unwrap();
    dir
}
