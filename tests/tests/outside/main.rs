//! The crates as their users get them, in folders outside the checkout.

mod command;
mod layouts;
mod quick_start;
mod shipping;

use ptx_tests::project::{Project, Ran, nvcc};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, Mutex, MutexGuard},
};

static CHECKOUT: LazyLock<PathBuf> = LazyLock::new(|| {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .into()
});

/// One list for the packages that need more than the default, so that the runtime compiles once for them.
const MANY_FEATURES: &str = "\"cpu\", \"cuda-12000\", \"float8\", \"half\", \"include_dir\"";

/// All packages share one target folder, so that dependencies compile once, and take turns with it.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside")
}

/// A package that depends on the checkout, with these features of the runtime.
fn package(name: &str, features: &str, files: &[(&str, &str)]) -> Project {
    let (project, checkout) = (Project::new("", files), CHECKOUT.display());
    let dependencies = format!(
        "[dependencies]\nptx-runtime = {{ path = \"{checkout}/ptx-runtime\", version = \"0.1\", features = [{features}] }}\n\
         [build-dependencies]\nptx-build = {{ path = \"{checkout}/ptx-build\", version = \"0.1\" }}\n"
    );
    project.write(
        "Cargo.toml",
        format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n{dependencies}"
        ),
    );
    project.write("Cargo.lock", fs::read(CHECKOUT.join("Cargo.lock")).unwrap());
    project
}

fn in_package(program: impl AsRef<std::ffi::OsStr>, project: &Project, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .current_dir(project.path(""))
        .env("NVCC", nvcc())
        .env("CARGO_TARGET_DIR", target_dir());
    command
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_NET_OFFLINE", "true")
        .env("CARGO_TERM_COLOR", "never");
    // Cargo gives a test the variables of its own package.
    for name in [
        "PTX_MANIFEST_DIR",
        "PTX_FETCH_TOOLKIT",
        "PTX_ARCHS",
        "OUT_DIR",
        "TARGET",
    ] {
        command.env_remove(name);
    }
    command
}

fn cargo(project: &Project, arguments: &str) -> Ran {
    Ran::of(&mut in_package(env!("CARGO"), project, arguments))
}

/// Keeps a program for `pack-gpu.sh`.
fn keep_for_gpu(name: &str) {
    let dir = target_dir().with_file_name("for-gpu");
    fs::create_dir_all(&dir).unwrap();
    fs::copy(target_dir().join("debug").join(name), dir.join(name)).unwrap();
}

/// The code blocks of a page whose first line names a file, as in `// build.rs`.
fn files_in(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(CHECKOUT.join(page)).unwrap();
    let file = |block: &str| {
        let code = block.split_once('\n')?.1;
        let name = code
            .lines()
            .next()?
            .strip_prefix("// ")
            .or(code.lines().next()?.strip_prefix("# "))?;
        (name.contains('.') && !name.contains(' ')).then(|| (name.to_owned(), code.to_owned()))
    };
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(file)
        .collect()
}

/// The README's quick start, in a package that depends on the checkout.
fn quick_start() -> Project {
    let project = package("quick", "\"cuda-12000\"", &[]);
    files_in("README.md")
        .iter()
        .filter(|(name, _)| name != "Cargo.toml")
        .for_each(|(name, code)| project.write(name, code));
    project
}
