//! Crates that are built with an nvcc whose `--dryrun` cannot be read.

use crate::{command::ptx, *};

const BUILD_SCRIPT: &str = r#"fn main() {
    let mut build = ptx_build::Build::new();
    build.archs(["90"]).prebuilt("prebuilt");
    let mut launchers = build.clone();
    ptx_build::compile_all([build.file("pairs.cu"), launchers.file("count.cu").launchers(true)].map(|build| &*build));
}"#;

const PAIRS: &str = "struct Pair { int a; float b; };
namespace { __global__ void add(float* out, Pair pair) { *out = pair.a + pair.b; } }
void* keep() { return (void*)add; }
";

/// The macros have the names of the parameters of our own templates.
const COUNT: &str = r#"__device__ int total;
extern "C" __global__ void count(int by) { total += by; }
extern "C" int launch_count(int by, int threads, cudaStream_t stream) {
    count<<<1, threads, 0, stream>>>(by);
    cudaGetLastError();
    return 2 * by;
}
extern "C" void read_total(int* out) { cudaMemcpyFromSymbol(out, total, sizeof(int)); }
#define T float
#define N 4
"#;

const MAIN: &str = r#"
use ptx_runtime::{DeviceType, Launch, kernel};
use std::ffi::c_void;
ptx_runtime::embed!();

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Pair { a: i32, b: f32 }

kernel! {
    unsafe fn add(out: &mut [f32], pair: Pair);
    unsafe fn count(by: i32);
    unsafe extern "C" fn launch_count(by: i32, threads: i32, #[stream] stream: *mut c_void) -> i32;
}

#[ptx_runtime::launchers]
unsafe extern "C" { fn read_total(out: *mut i32); }

fn main() -> Result<(), ptx_runtime::Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut out = stream.clone_htod(&[0.0])?;
    let mut total = 0;
    unsafe {
        add(&stream, Launch::new(1, 1), &mut out, Pair { a: 2, b: 0.5 })?;
        // The launcher and Rust share the variable.
        assert_eq!(launch_count(&stream, 20, 1)?, 40);
        count(&stream, Launch::new(1, 1), 3)?;
        // The launcher takes the error of a launch that is refused.
        assert!(launch_count(&stream, 20, 4096).is_err());
        stream.synchronize()?;
        read_total(&mut total);
    }
    assert_eq!(stream.clone_dtoh(&out)?, [2.5]);
    assert_eq!(total, 23);
    Ok(())
}"#;

fn build_with_future_nvcc(project: &Project, arguments: &str, plain: &str) -> Ran {
    let wrapper = project.path("../future-nvcc");
    if !wrapper.exists() {
        project.write(
            "../future-nvcc",
            ptx_tests::project::future_nvcc("s/^#\\$ /step: /"),
        );
    }
    let mut command = in_package(env!("CARGO"), project, arguments);
    Ran::of(command.env("NVCC", wrapper).env("PTX_PLAIN_NVCC", plain))
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_quick_start_builds_once_the_user_accepts_fewer_checks() {
    let _turn = turn();
    let project = quick_start();
    project.edit("Cargo.toml", "\"quick\"", "\"plain-quick\"");
    build_with_future_nvcc(&project, "build", "").fails(&["PTX_PLAIN_NVCC=1", "only the sizes"]);
    build_with_future_nvcc(&project, "build", "1").succeeds(&["only the sizes"]);
    keep_for_gpu("plain-quick");

    let again = build_with_future_nvcc(&project, "build", "1").succeeds(&[]);
    assert!(!again.contains("Compiling"));
    project.edit("kernels/blas.cu", "unsigned n", "size_t n");
    build_with_future_nvcc(&project, "build", "1").fails(&["`n` does not match", "8 bytes"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn launchers_build_and_a_bundle_keeps_every_check() {
    let _turn = turn();
    let files = [
        ("build.rs", BUILD_SCRIPT),
        ("pairs.cu", PAIRS),
        ("count.cu", COUNT),
        ("src/main.rs", MAIN),
    ];
    let project = package("plain-launchers", "\"cuda-12000\"", &files);
    build_with_future_nvcc(&project, "build", "1").succeeds(&["only the sizes"]);
    keep_for_gpu("plain-launchers");

    project.edit("Cargo.toml", "plain-launchers", "plain-bundle");
    Ran::of(&mut ptx(&project, "vendor --signatures-only")).succeeds(&[]);
    let output = build_with_future_nvcc(&project, "build", "").succeeds(&["plain nvcc"]);
    assert!(!output.contains("only the sizes"));
    keep_for_gpu("plain-bundle");

    project.edit("src/main.rs", "a: i32, b: f32", "a: u32, b: f32");
    project.edit("src/main.rs", "out: *mut i32", "out: *mut f32");
    build_with_future_nvcc(&project, "build", "").fails(&[
        "`pair` does not match `Pair pair`",
        "`out` does not match `int* out`",
    ]);
}
