//! Packs the GPU tests and the examples, for a machine that has a GPU but no Rust.

use crate::{Result, workspace};
use cargo_metadata::{Artifact, Message};
use xshell::{Shell, cmd};

const PACK: &str = "gpu-pack";

/// The pack's entry point. It is a script, because that machine builds nothing.
const RUN_SCRIPT: &str = "xtask/gpu-pack.sh";

pub(crate) fn run(sh: &Shell) -> Result {
    for dir in ["tests", "examples", "pytorch"] {
        sh.remove_path(format!("{PACK}/{dir}"))?;
        sh.create_dir(format!("{PACK}/{dir}"))?;
    }

    let messages = cmd!(
        sh,
        "cargo build --workspace --lib --bins --tests --features slow"
    )
    .arg("--message-format=json-render-diagnostics")
    .read()?;
    for message in Message::parse_stream(messages.as_bytes()) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(program) = &artifact.executable
            && let Some(dir) = dir_in_pack(&artifact)
        {
            let name = &artifact.target.name;
            cmd!(sh, "strip -o {PACK}/{dir}/{name} {program}")
                .quiet()
                .run()?;
        }
    }

    let library = workspace()?.target_directory.join("debug/libscale.so");
    cmd!(sh, "strip -o {PACK}/pytorch/libscale.so {library}").run()?;
    for script in ["scale.py", "test.py"] {
        sh.copy_file(
            format!("examples/pytorch/{script}"),
            format!("{PACK}/pytorch"),
        )?;
    }

    // The end-to-end tests leave programs here that were built outside the checkout.
    let from_tests = workspace()?.target_directory.join("tmp/for-gpu");
    for program in sh.read_dir(from_tests).unwrap_or_default() {
        let name = program.file_name().unwrap_or_default();
        cmd!(sh, "strip -o {PACK}/examples/{name} {program}")
            .quiet()
            .run()?;
    }

    cmd!(sh, "install {RUN_SCRIPT} {PACK}/run.sh").run()?;
    Ok(cmd!(sh, "du -sh {PACK}").run()?)
}

fn dir_in_pack(artifact: &Artifact) -> Option<&'static str> {
    let name = &artifact.target.name;
    if artifact.profile.test {
        return name.starts_with("gpu").then_some("tests");
    }
    let examples = crate::root().join("examples");
    let is_example = artifact.manifest_path.starts_with(examples);
    // That machine need not have OpenCL.
    (is_example && name != "opencl").then_some("examples")
}
