//! The crates as their users get them, in directories outside the checkout.

mod command;
mod constants_and_types;
mod exact_types;
mod launchers;
mod layouts;
mod libraries;
mod manual;
mod one_checker;
mod pairs;
mod plain_nvcc;
mod quick_start;
mod released;
mod shipping;
mod static_program;
mod templates;
mod tutorial;
mod without_cudarc;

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

/// The packages that need more than the default share this list, so the runtime compiles once.
const MANY_FEATURES: &str =
    "\"cpu\", \"cuda-12000\", \"float8\", \"half\", \"include_dir\", \"tune\"";

/// The page that writes a crate of its own, step by step.
const TUTORIAL: &str = "docs/tutorial.md";

/// Waits for the target directory, which all packages share so that dependencies compile once.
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
    let project = Project::new("", files);
    let checkout = CHECKOUT.display();
    let manifest = format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
[dependencies]
ptx-runtime = {{ path = "{checkout}/ptx-runtime", version = "0.2", features = [{features}] }}
[build-dependencies]
ptx-build = {{ path = "{checkout}/ptx-build", version = "0.2" }}
"#
    );
    project.write("Cargo.toml", manifest);
    // The checkout's versions are already downloaded, so Cargo can stay offline.
    project.write("Cargo.lock", fs::read(CHECKOUT.join("Cargo.lock")).unwrap());
    project
}

/// A command that runs in the package, with arguments that spaces separate.
fn in_package(program: impl AsRef<std::ffi::OsStr>, project: &Project, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .current_dir(project.path(""))
        .env("NVCC", nvcc())
        .env("CARGO_TARGET_DIR", target_dir())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_NET_OFFLINE", "true")
        .env("PTX_OFFLINE", "0")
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

/// Keeps a program for `cargo xtask pack-gpu`. Its path starts in the profile's directory.
fn keep_for_gpu(path: &str) {
    let dir = target_dir().with_file_name("for-gpu");
    fs::create_dir_all(&dir).unwrap();
    let program = target_dir().join("debug").join(path);
    fs::copy(&program, dir.join(program.file_name().unwrap())).unwrap();
}

/// A code block of the docs whose first line names a file, as in `// build.rs`.
struct Listing {
    name: String,
    code: String,
}

impl Listing {
    /// `block` is the text between two fences, which starts with the language.
    fn parse(block: &str) -> Option<Self> {
        let (_language, code) = block.split_once('\n')?;
        let first_line = code.lines().next()?;
        let name = first_line
            .strip_prefix("// ")
            .or(first_line.strip_prefix("# "))?;
        let is_file_name = name.contains('.') && !name.contains(' ');
        is_file_name.then(|| Self {
            name: name.to_owned(),
            code: code.to_owned(),
        })
    }
}

/// The text between each pair of a page's fences.
fn code_blocks_in(page: impl AsRef<Path>) -> Vec<String> {
    let text = fs::read_to_string(CHECKOUT.join(page)).unwrap();
    // Prose and code take turns between the fences.
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.map(str::to_owned).collect()
}

fn listings_in(page: impl AsRef<Path>) -> Vec<Listing> {
    let blocks = code_blocks_in(page);
    blocks
        .iter()
        .filter_map(|block| Listing::parse(block))
        .collect()
}

/// The code that the README gives for this file.
fn readme_listing(name: &str) -> String {
    let mut listings = listings_in("README.md").into_iter();
    listings.find(|listing| listing.name == name).unwrap().code
}

/// The README's quick start, in a package that depends on the checkout.
fn quick_start() -> Project {
    let project = package("quick", "\"cuda-12000\"", &[]);
    for listing in listings_in("README.md") {
        if listing.name != "Cargo.toml" {
            project.write(&listing.name, listing.code);
        }
    }
    project
}
