use crate::*;

const BUILD: &str = "dir=kernels archs=80-real prebuilt=prebuilt";
const NO_TOOLKIT: (&str, &str) = ("NVCC", "no-toolkit");

/// A package with a bundle of format 1, which every release must open.
fn fixture() -> Project {
    let (project, root) = (
        project(&[]),
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/bundle-v1"),
    );
    for path in ptx_tests::files_below(&root) {
        project.write(
            path.strip_prefix(&root).unwrap().to_str().unwrap(),
            fs::read(&path).unwrap(),
        );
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
    assert_eq!(
        (built.targets(), built.interface.kernels[0].signature()),
        ("sm_80".into(), "void scale(Gain gain, float* x)".into())
    );
    assert_eq!(
        (
            built.interface.types["Gain"].size,
            built.interface.variables.len()
        ),
        (8, 1)
    );
    assert!(built.image("sm_80").starts_with(b"\x7fELF"));
    project
        .build_with(BUILD, &[NO_TOOLKIT, ("DOCS_RS", "1")])
        .succeeds(&[]);
    assert!(project.module().interface == built.interface && project.module().fatbin.is_empty());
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
    project.write("kernels/cuda_runtime.h", "");
    project
        .build_with(BUILD, &[NO_TOOLKIT])
        .fails(&["kernels/cuda_runtime.h is new"]);
    fs::remove_file(project.path("kernels/cuda_runtime.h")).unwrap();
    project.edit("kernels/gain.h", "float", "double");
    project
        .build_with(BUILD, &[NO_TOOLKIT])
        .fails(&["kernels/gain.h changed"]);
    project
        .build(BUILD)
        .succeeds(&["cargo::warning=the bundle in prebuilt does not serve `scale`"]);
    assert_eq!(project.module().interface.types["Gain"].size, 16);
}

#[test]
fn damaged_oversized_and_newer_bundles_are_refused() {
    let refused = |damage: &dyn Fn(&Project), message| {
        let project = fixture();
        damage(&project);
        project.build(BUILD).fails(&[message, "cargo ptx vendor"]);
    };
    let fatbin = |project: &Project| {
        ptx_tests::files_below(&project.path("prebuilt"))
            .into_iter()
            .find(|path| path.extension().unwrap() == "fatbin")
            .unwrap()
    };
    let resize = |path, len| {
        fs::File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_len(len)
            .unwrap()
    };
    refused(
        &|project| project.edit("prebuilt/bundle.json", "\"format\": 1", "\"format\": 2"),
        "has format 2",
    );
    refused(
        &|project| resize(project.path("prebuilt/bundle.json"), 200),
        "is corrupt",
    );
    refused(
        &|project| resize(project.path("prebuilt/bundle.json"), 1 << 40),
        "is not a file of at most",
    );
    refused(&|project| resize(fatbin(project), 100), "its hash differs");
    refused(
        &|project| resize(fatbin(project), 1 << 40),
        "is not a file of at most",
    );
}
