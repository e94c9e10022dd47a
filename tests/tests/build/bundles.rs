//! Prebuilt bundles: when one serves, and what is said when it does not.

use crate::*;
use std::path::{Path, PathBuf};

const BUILD: &str = "dir=kernels archs=80-real prebuilt=prebuilt";
const NO_TOOLKIT: (&str, &str) = ("NVCC", "no-toolkit");

/// A package with a bundle of format 1, which every release must open.
fn fixture() -> Project {
    let project = project(&[]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/bundle-v1");
    for path in ptx_tests::files_below(&root) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        project.write(name, fs::read(&path).unwrap());
    }
    project
}

#[test]
fn format_1_opens_whole_whatever_the_line_ends() {
    let project = fixture();
    for name in ["kernels/scale.cu", "kernels/gain.h", "prebuilt/bundle.json"] {
        project.edit(name, "\n", "\r\n");
    }
    project
        .build_with(BUILD, &[NO_TOOLKIT, ("PTX_ARCHS", "80")])
        .succeeds(&[]);
    let built = project.module();
    assert_eq!(built.targets(), "sm_80");
    assert_eq!(
        built.interface.kernels[0].signature(),
        "void scale(Gain gain, float* x)"
    );
    assert_eq!(built.interface.types["Gain"].size, 8);
    assert_eq!(built.interface.variables.len(), 1);
    assert!(built.image("sm_80").starts_with(b"\x7fELF"));

    // docs.rs gets the signatures and no code.
    project
        .build_with(BUILD, &[NO_TOOLKIT, ("DOCS_RS", "1")])
        .succeeds(&[]);
    assert!(project.module().interface == built.interface);
    assert!(project.module().fatbin.is_empty());
}

#[test]
fn a_mismatch_is_named_or_compiled() {
    let project = fixture();
    project
        .build_with(&format!("{BUILD} define=X"), &[NO_TOOLKIT])
        .fails(&["`define X` is new", "no such program"]);
    project
        .build_with(BUILD, &[NO_TOOLKIT, ("PTX_ARCHS", "90")])
        .fails(&["PTX_ARCHS asks for sm_90, but it has sm_80"]);

    // This file would be found before the toolkit's own.
    project.write("kernels/cuda_runtime.h", "");
    project
        .build_with(BUILD, &[NO_TOOLKIT])
        .fails(&["kernels/cuda_runtime.h is new"]);
    fs::remove_file(project.path("kernels/cuda_runtime.h")).unwrap();
    project.edit("kernels/gain.h", "float", "double");
    project
        .build_with(BUILD, &[NO_TOOLKIT])
        .fails(&["kernels/gain.h changed"]);

    // With a toolkit, the same mismatch is only a warning.
    project
        .build(BUILD)
        .succeeds(&["cargo::warning=the bundle in prebuilt does not serve `scale`"]);
    assert_eq!(project.module().interface.types["Gain"].size, 16);
}

fn fatbin_path(project: &Project) -> PathBuf {
    ptx_tests::files_below(&project.path("prebuilt"))
        .into_iter()
        .find(|path| path.extension().unwrap() == "fatbin")
        .unwrap()
}

fn resize(path: &Path, len: u64) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_len(len).unwrap();
}

#[track_caller]
fn assert_refused(message: &str, damage: impl FnOnce(&Project)) {
    let project = fixture();
    damage(&project);
    project.build(BUILD).fails(&[message, "cargo ptx vendor"]);
}

#[test]
fn damaged_oversized_and_newer_bundles_are_refused() {
    const INDEX: &str = "prebuilt/bundle.json";
    // A file of this length is sparse, so it takes no room unless something reads it into memory.
    const HUGE: u64 = 1 << 40;

    assert_refused("has format 2", |project| {
        project.edit(INDEX, "\"format\": 1", "\"format\": 2");
    });
    assert_refused("is corrupt", |project| resize(&project.path(INDEX), 200));
    assert_refused("is not a file of at most", |project| {
        resize(&project.path(INDEX), HUGE)
    });
    assert_refused("its hash differs", |project| {
        resize(&fatbin_path(project), 100)
    });
    assert_refused("is not a file of at most", |project| {
        resize(&fatbin_path(project), HUGE)
    });
}
