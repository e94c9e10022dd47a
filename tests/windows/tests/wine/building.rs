//! What a build makes of nvcc's Windows plan and of MSVC's ABI.

use crate::*;
use ptx_tests::{
    beside_nvcc::{compare, nvcc_fatbin},
    files_below,
};
use std::env;

const CALLER: &str = "__device__ int twice(int);
    extern \"C\" __global__ void k(int* x) { *x = twice(*x); }";
const CALLEE: &str = "__device__ int twice(int x) { return 2 * x; }";

#[test]
fn the_quick_start_builds_in_silence_what_nvcc_builds() {
    let source = include_str!("../../../../examples/saxpy/kernels/blas.cu");
    let project = project(&[("kernels/blas.cu", source)]);
    let said = project.build("dir=kernels archs=80,90").succeeds(&[]);
    assert_eq!(warnings(&said), [""; 0]);
    assert!(!said.contains("always-reruns"));

    let built = project.module();
    let saxpy = &built.interface.kernels[0];
    assert_eq!(
        saxpy.signature(),
        "void saxpy(float a, const float* x, float* y, unsigned n)"
    );
    assert_eq!(
        saxpy.item.location.as_ref().unwrap().file,
        "kernels/blas.cu"
    );

    let targets = ["80", "90"].map(String::from);
    let file = "kernels/blas.cu".as_ref();
    let plain = nvcc_fatbin(&project.path(""), file, &targets, &["--use-local-env"]);
    let comparison = compare(&built.fatbin, &plain);
    assert_eq!(comparison.functions, 2);
    assert_eq!(comparison.differences, [""; 0]);
}

#[test]
fn errors_and_warnings_show_once_with_their_places() {
    let project = project(&[
        (
            "k.cu",
            "#include \"sub/h.h\"\n__global__ void k() { int unused; }",
        ),
        ("sub/h.h", "\n\nnonsense x;"),
    ]);
    project
        .build("file=k.cu archs=80,90")
        .fails(&["sub/h.h(3): error"]);
    project.write("sub/h.h", "");
    let said = project
        .build("file=k.cu archs=80,90")
        .succeeds(&["k.cu(2): warning"]);
    assert_eq!(said.matches("never referenced").count(), 1);
    assert!(!said.contains("Remark") && !said.contains("ptx_unit"));
}

#[test]
fn files_link_with_and_without_link_time_optimisation() {
    let project = project(&[("caller.cu", CALLER), ("callee.cu", CALLEE)]);
    let has_call_with = |option| {
        let arguments = format!("dir=. name=both archs=80-real relocatable {option}");
        let said = project.build(&arguments).succeeds(&[]);
        assert_eq!(warnings(&said), [""; 0]);
        let cubin = project.module().image("sm_80");
        String::from_utf8_lossy(&cubin).contains(".text._Z5twicei")
    };
    assert!(has_call_with("flag=--threads=2"));
    assert!(!has_call_with("lto"));
    assert_eq!(files_below(&project.path("")).len(), 2);
}

#[test]
fn a_kernel_that_launches_another_finds_the_device_runtime() {
    let source = "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }";
    let project = project(&[("k.cu", source)]);
    project
        .build("file=k.cu archs=80-real relocatable")
        .succeeds(&[]);
    assert_eq!(project.module().targets(), "sm_80");
}

#[test]
fn a_heavy_file_is_split() {
    let project = project(&[(
        "heavy.cu",
        include_str!("../../../kernels/special/heavy.cu"),
    )]);
    let said = project
        .build("file=heavy.cu archs=80-real split")
        .succeeds(&[]);
    assert_eq!(warnings(&said), [""; 0]);
    assert!(project.module().module.parts.len() > 1);
}

#[test]
fn the_chosen_host_compiler_runs_with_its_own_headers() {
    let source = "__global__ void k(int* x) { *x = STAND_IN_TOOLSET[4] * 1000 + 1; }";
    let project = project(&[("k.cu", source)]);
    let toolset = env::var("VCINSTALLDIR").unwrap() + r"Tools\MSVC\14.39.33519";
    let dir = format!(r"{toolset}\bin\Hostx64\x64");
    let method = format!(r"host_compiler={dir}\cl.exe");
    // nvcc takes no quotes in its variables.
    let short_dir = ptx_toolkit::spelling_with(dir.as_ref(), |text| !text.contains(' '));
    let flag = format!("-ccbin {}", short_dir.unwrap().display());
    for (argument, variable) in [
        (Some(&method), None),
        (None, Some(("NVCC_CCBIN", &dir))),
        (None, Some(("NVCC_APPEND_FLAGS", &flag))),
    ] {
        let mut script = project.script(&["file=k.cu", "archs=compute_80"]);
        let said = Ran::of(script.args(argument).envs(variable)).succeeds(&[]);
        assert!(
            said.replace('/', r"\")
                .contains(r"14.39.33519\include\vcruntime.h")
        );
        assert!(ptx_of(&project).contains(&format!("{}001", b'9')));
    }
}
