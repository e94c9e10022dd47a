//! Programs that launch kernels, and that compile them at run time.

use crate::*;
use ptx_runtime::{
    Arch, DeviceAddr,
    rtc::{Sources, Specialization},
};

#[test]
fn a_launch_reaches_nvcuda_dll_with_its_arguments() {
    let source = include_str!("../../../../examples/saxpy/kernels/blas.cu");
    let main = "
        ptx_runtime::embed!();
        ptx_runtime::kernel! { unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32); }
        fn main() -> Result<(), ptx_runtime::Error> {
            let stream = ptx_runtime::context(0)?.default_stream();
            let x = stream.clone_htod(&[1.0, 2.0, 3.0])?;
            let mut y = stream.clone_htod(&[0.5; 3])?;
            unsafe { saxpy(&stream, ptx_runtime::Launch::for_len(3), 2.5, &x, &mut y, 3) }
        }";
    let project = project(&[("blas.cu", source), ("src/main.rs", main)]);
    let instructions = project.build("file=blas.cu archs=80").succeeds(&[]);
    program::compile(&project, &instructions, &[]).succeeds(&[]);
    Ran::of(&mut program::command(&project)).fails(&["NVIDIA driver"]);

    program::install_stand_in_driver(&project);
    let calls = project.path("../calls");
    Ran::of(program::command(&project).env("STAND_IN_CALLS", &calls)).succeeds(&["launch on 80"]);
    let calls = fs::read_to_string(calls).unwrap();
    assert!(calls.contains(">>>(2.5, memory1, memory2, 3)"), "{calls}");
}

#[test]
fn names_are_read_by_the_abi_of_the_kernels_and_not_of_the_macro() {
    let source = "template <class T> __global__ void k(T) {}
        template __global__ void k<long>(long);
        template __global__ void k<long long>(long long);";
    let main = r#"
        ptx_runtime::embed!();
        ptx_runtime::kernel! {
            #[symbol = "k<int64_t>"] pub unsafe fn wide(x: i64);
            #[symbol = "k<long>"] pub unsafe fn narrow(x: std::ffi::c_long);
            #[symbol = "k*<int64_t>"] pub unsafe fn any_wide(x: i64);
        }
        fn main() {
            assert!(ANY_WIDE.by_name("k<int64_t>").is_ok());
            assert!(ANY_WIDE.by_name("k<long>").is_err());
        }"#;
    let project = project(&[("k.cu", source), ("src/main.rs", main)]);
    let instructions = project.build("file=k.cu archs=compute_80").succeeds(&[]);
    program::compile(&project, &instructions, &[]).succeeds(&[]);
    Ran::of(&mut program::command(&project)).succeeds(&[]);
}

#[test]
fn nvrtc_is_found_in_the_wheel_with_its_headers_and_a_32_bit_long() {
    let source = "#include <cuda_fp16.h>
        template <int N> __global__ void fill(long n, float* x) { x[n] = half(N); }";
    let sources = Sources::from_files([("k.cu", source)]).unwrap();
    let fill = Specialization::new(&sources, "k.cu", "fill<3>");
    let hopper = Arch::new(9, 0);
    fill.compile::<(i32, DeviceAddr<f32>)>(hopper).unwrap();
    assert!(fill.compile::<(i64, DeviceAddr<f32>)>(hopper).is_err());
}
