//! Moves the published candle to ptx by docs/migrating.md, and packs candle's own GPU tests.

mod edits;

use crate::{Result, candle_kernels_dir, root};
use cargo_metadata::{Artifact, Message};
use edits::EDITS;
use xshell::{Cmd, Shell, cmd};

const VERSION: &str = "0.11.1";
const CRATES: [&str; 3] = ["candle-kernels", "candle-core", "candle-nn"];

/// Our files of the workspace: its manifest, more tests, a benchmark and the pack's entry point.
const OWN_FILES: &str = "xtask/candle";
const WORKSPACE: &str = "target/candle";
/// The directory of the workspace that holds the crates without the edits.
const PUBLISHED: &str = "published";

const MOST_ADDED_LINES: usize = 60;

/// One target lacks bf16 and one has it, so both sides of `define_below` are built.
const TARGETS: &str = "75,90";

/// candle links these libraries, which a downloaded compiler lacks. The packages hold stubs of them.
const STUB_PACKAGES: [&str; 4] = [
    "cuda-driver-dev_linux-64=13.0",
    "cuda-nvrtc-dev=13.0",
    "libcublas-dev=13.1",
    "libcurand-dev=10.4",
];

pub(crate) fn run(sh: &Shell) -> Result {
    sh.create_dir(WORKSPACE)?;
    sh.change_dir(WORKSPACE);
    copy_sources(sh)?;
    for edit in EDITS {
        sh.write_file(edit.file, edit.apply(&sh.read_file(edit.file)?)?)?;
    }
    count_added_lines(sh)?;
    refuse_cudarc(sh)?;
    pack(sh)
}

fn copy_sources(sh: &Shell) -> Result {
    let own_files = root().join(OWN_FILES);
    cmd!(sh, "cp -r {own_files}/. .").quiet().run()?;
    sh.remove_path(PUBLISHED)?;
    sh.create_dir(PUBLISHED)?;
    let in_registry = candle_kernels_dir()?;
    for name in CRATES {
        // Cargo unpacks a crate to show it, beside the others of its registry.
        cmd!(
            sh,
            "cargo info --quiet --registry crates-io {name}@{VERSION}"
        )
        .ignore_stdout()
        .run()?;
        let source = in_registry.with_file_name(format!("{name}-{VERSION}"));
        sh.remove_path(name)?;
        cmd!(sh, "cp -r {source} {name}").quiet().run()?;
        cmd!(sh, "cp -r {source} {PUBLISHED}/{name}")
            .quiet()
            .run()?;
    }
    // The dependencies get the versions that candle was released with.
    Ok(sh.copy_file("candle-nn/Cargo.lock", "Cargo.lock")?)
}

/// Also saves the change, for whoever wants to read it.
fn count_added_lines(sh: &Shell) -> Result {
    let mut change = String::new();
    for name in CRATES {
        // Its status is 1 if there is a difference.
        let diff = cmd!(sh, "diff -ru {PUBLISHED}/{name} {name}").ignore_status();
        change += &(diff.read()? + "\n");
    }
    sh.write_file("change.diff", &change)?;

    let count = |start| {
        change
            .lines()
            .filter(|line| line.starts_with(start))
            .count()
    };
    let files = count("+++ ");
    let added = count("+") - files;
    let removed = count("-") - files;
    println!("{WORKSPACE}/change.diff adds {added} lines to {files} files, and removes {removed}");
    if added > MOST_ADDED_LINES {
        return Err(format!("the change may add only {MOST_ADDED_LINES} lines").into());
    }
    Ok(())
}

fn refuse_cudarc(sh: &Shell) -> Result {
    let tree = cmd!(sh, "cargo tree -p candle-kernels --prefix none").read()?;
    if tree.lines().any(|line| line.starts_with("cudarc ")) {
        return Err(format!("candle-kernels depends on cudarc:\n{tree}").into());
    }
    println!("candle-kernels does not depend on cudarc");
    Ok(())
}

fn pack(sh: &Shell) -> Result {
    sh.remove_path("pack")?;
    sh.create_dir("pack/tests")?;
    sh.create_dir("pack/scripts")?;
    let strip = |program, copy: String| cmd!(sh, "strip -o pack/{copy} {program}").quiet().run();

    for artifact in artifacts(build_of_tests(sh)?)? {
        let target = &artifact.target;
        let is_of_kernels = artifact
            .manifest_path
            .ends_with("candle-kernels/Cargo.toml");
        if is_of_kernels && target.is_custom_build() {
            strip(artifact.filenames[0].clone(), "scripts/ptx".into())?;
        } else if let Some(program) = artifact.executable {
            strip(program, format!("tests/{}", target.name))?;
        }
    }
    for artifact in artifacts(cmd!(sh, "cargo build -p rebuild"))? {
        if let Some(program) = artifact.executable {
            strip(program, format!("scripts/{}", artifact.target.name))?;
        }
    }
    cmd!(sh, "cp -r candle-kernels/src run.sh pack").run()?;

    // Each test holds the same kernels, and the long window stores them once.
    cmd!(sh, "tar -I 'zstd --long' -cf pack.tar.zst pack").run()?;
    Ok(cmd!(sh, "du -h pack.tar.zst").run()?)
}

/// The command that builds the tests which use a GPU.
fn build_of_tests(sh: &Shell) -> Result<Cmd<'_>> {
    let stubs = root().join("target/toolkits/stubs");
    if !stubs.exists() {
        cmd!(
            sh,
            "micromamba create -q -y --no-deps -p {stubs} -c conda-forge"
        )
        .args(STUB_PACKAGES)
        .run()?;
    }
    let mut command = cmd!(
        sh,
        "cargo test --no-run -p candle-core -p candle-nn -p checks"
    )
    .args(["--lib", "--test", "gpu"])
    .env("LIBRARY_PATH", stubs.join("targets/x86_64-linux/lib/stubs"))
    .env("CUDARC_CUDA_VERSION", "13000")
    .env("CUDAARCHS", TARGETS)
    .env_remove("PTX_ARCHS");
    for dir in ["candle-core/tests", "candle-nn/tests"] {
        for file in sh.read_dir(dir)? {
            let is_rust = file.extension().is_some_and(|end| end == "rs");
            if is_rust && sh.read_file(&file)?.contains("test_device!") {
                command = command.arg("--test").args(file.file_stem());
            }
        }
    }
    Ok(command)
}

/// Runs a command of Cargo, and returns what it built.
fn artifacts(cargo: Cmd<'_>) -> Result<Vec<Artifact>> {
    let messages = cargo
        .arg("--message-format=json-render-diagnostics")
        .read()?;
    let mut artifacts = Vec::new();
    for message in Message::parse_stream(messages.as_bytes()) {
        if let Message::CompilerArtifact(artifact) = message? {
            artifacts.push(artifact);
        }
    }
    Ok(artifacts)
}
