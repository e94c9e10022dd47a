//! A throwaway crate that holds a copy of the corpus.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};
use tempfile::TempDir;

pub struct Project {
    pub dir: TempDir,
    nvcc: PathBuf,
}

/// What the build script alone took.
pub struct Script {
    pub seconds: f64,
    pub megabytes: f64,
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

impl Project {
    pub fn new(nvcc: &Path, dependencies: &str) -> Self {
        let project = Self {
            dir: TempDir::new().unwrap(),
            nvcc: nvcc.into(),
        };
        project.write(
            "Cargo.toml",
            &format!("[package]\nname = \"timed\"\nedition = \"2024\"\n{dependencies}"),
        );
        project.write("src/lib.rs", "");
        project.write("build.rs", "fn main() {}");
        for entry in fs::read_dir(sources::dir()).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if name.ends_with(".cuh")
                || sources::MODULES
                    .iter()
                    .any(|module| name == format!("{module}.cu"))
            {
                project.write(
                    &format!("kernels/{name}"),
                    &fs::read_to_string(entry.path()).unwrap(),
                );
            }
        }
        project.cargo(&["fetch"]);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Makes `body` the build script, which then reports its own time and peak memory.
    pub fn set_script(&self, body: &str) {
        let report = r#"let status = std::fs::read_to_string("/proc/self/status").unwrap();
            let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
            std::fs::write("target/report", format!("{} {peak}", start.elapsed().as_secs_f64())).unwrap();"#;
        self.write(
            "build.rs",
            &format!("fn main() {{ let start = std::time::Instant::now(); {body}; {report} }}"),
        );
    }

    pub fn cargo(&self, arguments: &[&str]) -> f64 {
        let bin = self.nvcc.parent().unwrap();
        let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(env!("CARGO"));
        command
            .args(arguments)
            .current_dir(&self.dir)
            .env_remove("CARGO_TARGET_DIR")
            .env("CARGO_INCREMENTAL", "0");
        command
            .env("PATH", path)
            .env("CUDA_ROOT", bin.parent().unwrap())
            .env("CUDA_COMPUTE_CAP", "90");
        seconds(|| run(command.env("PTX_CACHE_DIR", self.path("cache"))))
    }

    pub fn script(&self, arguments: &[&str]) -> Script {
        let _ = fs::remove_file(self.path("target/report"));
        self.cargo(arguments);
        let report = fs::read_to_string(self.path("target/report")).expect("the script reran");
        let (seconds, kibibytes) = report.split_once(' ').unwrap();
        Script {
            seconds: seconds.parse().unwrap(),
            megabytes: kibibytes.parse::<f64>().unwrap() * 1024e-6,
        }
    }

    /// The script's seconds after `cargo clean -p`, and after a comment is added to the largest file.
    pub fn rebuilds(&self) -> [f64; 2] {
        self.cargo(&["clean", "-p", "timed"]);
        let cleaned = self.script(&["build"]).seconds;
        let source = fs::read_to_string(self.path("kernels/quantized.cu")).unwrap();
        self.write("kernels/quantized.cu", &format!("// a comment\n{source}"));
        [cleaned, self.script(&["build"]).seconds]
    }
}
