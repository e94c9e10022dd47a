//! Times compiling at run time, up to a loaded kernel, beside cudarc.

use corpus::{in_new_process, medians, seconds};
use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use ptx_runtime::{
    Arch,
    rtc::{Sources, Specialization},
};

const SOURCE: &str = "template <class T, int N> __global__ void scale(T factor, T* x) {
    for (int i = 0; i < N; i++) x[threadIdx.x * N + i] = tanh(x[threadIdx.x * N + i]) * factor;
}
template __global__ void scale<float, 8>(float, float*);";

fn compile_and_load(how: &str) -> f64 {
    let context = ptx_runtime::context(0).unwrap();
    if how == "cudarc" {
        return seconds(|| {
            let ptx = compile_ptx_with_opts(
                SOURCE,
                CompileOptions {
                    arch: Some("compute_90"),
                    ..Default::default()
                },
            )
            .unwrap();
            context
                .load_module(ptx)
                .unwrap()
                .load_function("_Z5scaleIfLi8EEvT_PS0_")
                .unwrap()
        });
    }
    seconds(|| {
        let sources = Sources::from_files([("scale.cu", SOURCE)]).unwrap();
        let kernel = Specialization::new(&sources, "scale.cu", "scale<float, 8>")
            .compile::<(f32, &mut [f32])>(Arch::new(9, 0))
            .unwrap();
        kernel.preload(&context).unwrap();
    })
}

fn main() {
    if let Some(how) = std::env::args().nth(1) {
        return println!("{}", compile_and_load(&how));
    }
    let kept = tempfile::tempdir().unwrap();
    let times = medians(41, 4, |contender| {
        let fresh = tempfile::tempdir().unwrap();
        let dir = if contender < 2 {
            fresh.path()
        } else {
            kept.path()
        };
        1e3 * in_new_process(
            &[["cudarc", "ours"][contender % 2]],
            &[("PTX_CACHE_DIR", dir), ("CUDA_CACHE_PATH", dir)],
        )
    });
    println!(
        "cold: cudarc {:.1} ms, ptx {:.1} ms ({:.2}×)",
        times[0],
        times[1],
        times[1] / times[0]
    );
    println!(
        "second process: cudarc {:.1} ms, ptx {:.2} ms ({:.0}× faster)",
        times[2],
        times[3],
        times[2] / times[3]
    );
}
