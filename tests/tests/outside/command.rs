//! The subcommands of `cargo ptx`, except `vendor`, which the shipping tests cover.

use crate::*;
use ptx_manifest::readers::fatbin;
use ptx_tests::project::stand_in_driver;

/// The command, built once for all of these tests.
static CARGO_PTX: LazyLock<PathBuf> = LazyLock::new(|| {
    let arguments = format!(
        "build -p cargo-ptx --manifest-path {}/Cargo.toml",
        CHECKOUT.display()
    );
    cargo(&Project::new("", &[]), &arguments).succeeds(&[]);
    let kept = target_dir().join("cargo-ptx");
    fs::copy(target_dir().join("debug/cargo-ptx"), &kept).unwrap();
    kept
});

/// The command with these arguments, and a cache of the project's own.
pub(crate) fn ptx(project: &Project, arguments: &str) -> Command {
    let mut command = in_package(&*CARGO_PTX, project, arguments);
    command.env("PTX_CACHE_DIR", project.path("../cache"));
    command
}

pub(crate) fn json(command: &mut Command) -> serde_json::Value {
    let output = command.arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn doctor_install_and_cache() {
    let _turn = turn();
    let project = Project::new("", &[]);
    let driver = stand_in_driver(&["CARDS=90,170"]);
    let run = |arguments| Ran::of(&mut ptx(&project, arguments));
    run("ptx --help").succeeds(&["Usage: cargo ptx", "doctor", "vendor"]);
    let wrong_usage = ptx(&project, "ptx nonsense").output().unwrap();
    assert_eq!(wrong_usage.status.code(), Some(2));

    let doctor = || ptx(&project, "doctor");
    let report = Ran::of(doctor().env("LD_LIBRARY_PATH", driver.path())).succeeds(&[
        "ok toolkit: CUDA 1",
        "ok trial compile",
        "ok card: Card 90",
        "warning card: Card 170",
    ]);
    // A pipe gets no colours unless they are forced.
    assert!(!report.contains('\x1b'));
    Ran::of(
        doctor()
            .env("NVCC_CCBIN", "false")
            .env("CLICOLOR_FORCE", "1"),
    )
    .fails(&["host compiler: ", "install g++", "\x1b["]);
    let without_nvcc = json(doctor().env("NVCC", "no-nvcc"));
    assert_eq!(without_nvcc["checks"][0]["status"], "error");

    // The doctor's trial compile has filled the cache.
    assert!(json(&mut ptx(&project, "cache"))["entries"].as_u64() > Some(0));
    let archive = "../cache/toolkits/archive-0/bundle.tar";
    project.write(archive, "");
    run("cache clean").succeeds(&["Removed", ": 0 entries"]);
    assert!(!project.path(archive).exists());
    run("install 12.4").fails(&["from 13.0 on"]);
    run(concat!("install ", env!("PTX_FETCH_TOOLKIT"))).succeeds(&[
        "NVIDIA's licence",
        "Successfully installed",
        "cache/toolkits/cuda-13",
    ]);
    // With nowhere else to look, the doctor finds what was installed.
    let mut isolated = doctor();
    isolated
        .env_remove("NVCC")
        .env("PTX_TOOLKIT_SEARCH", "0")
        .env("CUDA_HOME", "");
    Ran::of(&mut isolated).succeeds(&["cache/toolkits/cuda-13"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn inspect_a_package_and_its_program() {
    let _turn = turn();
    let project = quick_start();
    Ran::of(&mut ptx(&project, "inspect")).succeeds(&[
        "blas: sm_80, sm_90, compute_90",
        "needs a driver for CUDA 1",
        "void saxpy(float a,",
        "registers",
        "0 B spilled",
    ]);
    let module = &json(&mut ptx(&project, "inspect --card 120"))["modules"][0];
    assert_eq!(module["target_for_card"], "compute_90", "{module}");
    // Only a driver that is as new as the toolkit can compile its PTX.
    let banner = Ran::of(Command::new(nvcc()).arg("--version")).succeeds(&[]);
    let driver = module["min_driver"].as_str().unwrap();
    assert!(banner.contains(&format!("release {driver},")), "{module}");
    assert_eq!(
        module["kernels"][0]["resources"][1]["arch"], "sm_90",
        "{module}"
    );

    cargo(&project, "build").succeeds(&[]);
    let program =
        |arguments| Ran::of(ptx(&project, arguments).arg(target_dir().join("debug/quick")));
    program("inspect --card 8.9").succeeds(&["on sm_89 it runs the machine code for sm_80"]);
    program("inspect --card 120").succeeds(&[&format!("a driver for CUDA {driver} ")]);
    program("inspect").succeeds(&[&format!("a driver for CUDA {}.", &driver[..2])]);
    program("inspect --card 75").fails(&["on sm_75 it does not run", "add 75"]);
    Ran::of(&mut ptx(&project, "inspect Cargo.toml")).fails(&["holds no CUDA code"]);
}

/// `uscale` takes a parameter more, `ucopy` has a type more, and `f16` needs a newer target.
const BY_OPERATION_AND_TYPE: &str = r#"
#include <cuda_fp16.h>
#define KERNEL(NAME, ...) extern "C" __global__ void NAME(unsigned n, __VA_ARGS__) {}
#define ALL(T, TAG) KERNEL(uneg_##TAG, T* x) KERNEL(uexp_##TAG, T* x) KERNEL(ugelu_##TAG, T* x) \
    KERNEL(ugelu_erf_##TAG, T* x) KERNEL(uscale_##TAG, T* x, T by) KERNEL(ucopy_##TAG, T* x)
ALL(float, f32) ALL(unsigned, u32) KERNEL(ucopy_u8, unsigned char* x)
#if __CUDA_ARCH__ >= 860
ALL(half, fp16)
#endif
KERNEL(upcast_u8_f32, const unsigned char* x, float* y)
KERNEL(upcast_f32_f64, const float* x, double* y)
"#;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn bindings_fold_kernels_that_are_named_by_operation_and_type() {
    let build =
        "fn main() { ptx_build::Build::new().dir(\"kernels\").archs([\"80,86\"]).compile(); }";
    let files = [
        ("kernels/unary.cu", BY_OPERATION_AND_TYPE),
        ("src/lib.rs", ""),
        ("build.rs", build),
    ];
    let _turn = turn();
    let project = package("folded", MANY_FEATURES, &files);
    let text = Ran::of(&mut ptx(&project, "bindings kernels/unary.cu")).succeeds(&[
        r#"    #[symbol(
        f32 = "u{op}_f32",
        u32 = "u{op}_u32",
        #[min_arch = "86"] ptx_runtime::half::f16 = "u{op}_fp16",
    )]
    #[hole(op = ["exp", "gelu", "gelu_erf", "neg"])]
    pub unsafe fn unary<T>(n: u32, x: &mut [T]);"#,
        "fn uscale<T>(n: u32, x: &mut [T], by: T);",
        "u8 = \"ucopy_u8\"",
        "fn upcast<T0, T1>(n: u32, x: &[T0], y: &mut [T1]);",
    ]);
    assert_eq!(text.matches("pub unsafe fn").count(), 4, "{text}");
    project.write(
        "src/lib.rs",
        format!("//! Bound.\n#![deny(missing_docs, warnings)]\nptx_runtime::embed!();\n{text}"),
    );
    cargo(&project, "check").succeeds(&[]);

    project.edit("src/lib.rs", "\"exp\",", "\"exp\", \"copy\",");
    project.edit("src/lib.rs", "u32 = \"u{op}_u32\"", "u8 = \"u{op}_u8\"");
    cargo(&project, "check").fails(&["for `op = \"exp\"`, there is no kernel `uexp_u8`"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn bindings_compile_unedited_and_cleanly() {
    let build = "fn main() { ptx_build::Build::new().dir(\"kernels\").archs([\"90\"]).compile(); }";
    let files = [
        (
            "kernels/shapes.cu",
            include_str!("../../kernels/special/shapes.cu"),
        ),
        ("build.rs", build),
    ];
    let _turn = turn();
    let project = package("bound", MANY_FEATURES, &files);
    let text = Ran::of(&mut ptx(&project, "bindings kernels/shapes.cu --archs 90")).succeeds(&[
        "// `by_value` must be declared by hand: in `Virtual v`, `Virtual` has virtual functions",
        "pub unsafe fn keywords(type_: i32, ref_: i32, self_: i32, fn_: i32, \
         queue_: i32, launch_: i32, KEYWORDS_: i32",
        "pub static STATS_COUNTS: [i32; 3];",
    ]);
    project.write(
        "src/lib.rs",
        format!("//! Bound.\n#![deny(missing_docs, warnings)]\nptx_runtime::embed!();\n{text}"),
    );
    cargo(&project, "check").succeeds(&[]);
}

/// Stands in for compute-sanitizer. It prints its options, runs the rest, and finds what it is told.
const SANITIZER: &str = r#"#!/bin/sh
echo "given: $*"
while [ "${1#--}" != "$1" ]; do shift; done
"$@" || exit
exit "${FINDINGS:-0}"
"#;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn sanitize_builds_with_line_information_and_fails_on_a_finding() {
    let _turn = turn();
    let project = quick_start();
    let sanitize = |arguments| {
        let mut command = ptx(&project, arguments);
        command.env("CUDA_HOME", project.path("../cuda"));
        command.env("PTX_TOOLKIT_SEARCH", "0");
        command
    };
    Ran::of(sanitize("sanitize -- test").env_remove("NVCC"))
        .fails(&["compute-sanitizer was not found", "CUDA_HOME"]);

    project.write("../cuda/bin/compute-sanitizer", SANITIZER);
    // The toolkit of nvcc would come first, and may have the real one.
    project.write(
        "../cuda/bin/nvcc",
        format!("#!/bin/sh\nexec '{}' \"$@\"", nvcc().display()),
    );
    let sanitize = |arguments| {
        let mut command = sanitize(arguments);
        command.env("NVCC", project.path("../cuda/bin/nvcc"));
        command
    };
    let options = "--error-exitcode=1 --target-processes=all";
    Ran::of(&mut sanitize("sanitize --tool racecheck -- build --bins")).succeeds(&[
        &format!("given: --tool=racecheck {options}"),
        "build --bins",
    ]);
    let program = fs::read(target_dir().join("debug/quick")).unwrap();
    assert!(has_line_information(&program));

    Ran::of(sanitize("sanitize -- build").env("FINDINGS", "1"))
        .fails(&["--tool=memcheck --padding=", "has found a fault"]);
    Ran::of(&mut sanitize("sanitize -- no-such-command")).fails(&["no such command"]);
}

/// Whether the first image of a program's first fatbin has source lines.
fn has_line_information(program: &[u8]) -> bool {
    let mut fatbins = (0..program.len())
        .step_by(8)
        .map(|start| fatbin::read(&program[start..]));
    let fatbin = fatbins.find_map(Result::ok).unwrap();
    let image = fatbin.images[0].unpack().unwrap().unwrap();
    ptx_manifest::decode_text(&image).contains(".debug_line")
}
