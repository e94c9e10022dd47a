//! The hash that ties a tuning table to a module's code.

use crate::*;

const FILES: [(&str, &str); 2] = [
    (
        "k.cu",
        "#include \"step.h\"\ntemplate <int N> __global__ void k(int* x) { *x += N * STEP; }\n",
    ),
    (
        "step.h",
        "#if __CUDA_ARCH__ >= 900\n#define STEP 2\n#else\n#define STEP 1\n#endif\n",
    ),
];

fn hash(project: &Project, more: &str, variables: &[(&str, &str)]) -> String {
    let arguments = format!("file=k.cu instantiate=k<1> default_archs=compute_80 tunable {more}");
    project.build_with(&arguments, variables).succeeds(&[]);
    project.module().module.source_hash.unwrap()
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn only_a_change_of_the_code_changes_the_hash() {
    // Users have committed such values, so no checkout, toolkit or release may give another.
    const HASH: &str = "6ca2d4e16cb7ddfc";
    let project = project(&FILES);
    assert_eq!(hash(&project, "", &[]), HASH);
    // `cargo ptx sanitize` asks for lines, and the flags are of those that differ between machines.
    let variables = [("PTX_ARCHS", "compute_90"), ("PTX_LINE_INFO", "1")];
    let flags = "flag=--threads flag=4 flag=-I/another/checkout warnings_as_errors";
    assert_eq!(hash(&project, flags, &variables), HASH);

    project.edit("k.cu", "{ *x", "{ // It's /* a step.\r\n    *x");
    project.edit("step.h", "STEP 1\n", "STEP /* of\nold */ 1\r\n\n");
    project.vendor(
        "file=k.cu instantiate=k<1> default_archs=compute_80 prebuilt=bundle",
        &[],
    );
    assert_eq!(
        hash(&project, "prebuilt=bundle", &[("NVCC", "/nowhere")]),
        HASH
    );

    for setting in [
        "define=A",
        "flag=-DA",
        "instantiate=k<2>",
        "max_registers=32",
    ] {
        assert_ne!(hash(&project, setting, &[]), HASH, "{setting}");
    }
    // This branch is not compiled here, but the table may have entries for its GPU.
    project.edit("step.h", "STEP 2", "STEP 3");
    assert_ne!(hash(&project, "", &[]), HASH);
}
