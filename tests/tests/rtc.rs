//! Compiling at run time, with the real ptxas and NVRTC. None of it needs a GPU.

use ptx_runtime::{
    Arch, Code, DeviceAddr, DeviceType, Error, Float4,
    dynamic::{Checkable, Image, Module},
    half::f16,
    rtc::{self, LoadCaching, Options, Sources, Specialization, Toolkit},
};
use ptx_tests::{
    files_below,
    kernels::{READY_FATBIN, Texel},
    project::install_nvrtc,
};
use std::{fs, path::Path, process::Command, sync::LazyLock, time::SystemTime};

const PTX: &str = include_str!("../kernels/main/handwritten.ptx");
const HOPPER: Arch = Arch::new(9, 0);

/// The sources of most tests. Their first use also installs NVRTC if it is missing.
static SOURCES: LazyLock<Sources> = LazyLock::new(|| {
    install_nvrtc();
    // A test expects `OFFSET` on the third line.
    let kernels = r#"#include "../detail/types.h"
        #include <cuda_fp16.h>
        template <int N> __device__ int shifted() { return N + OFFSET; }
        template <class T, int N>
        __global__ void scale(T factor, const T* __restrict__ in, T* out) {
            *out = *in * factor * T(shifted<N>());
        }
        __global__ void shapes(Pixel p, const Pixel* all, Mode mode, float4 v,
                               Link link, void* any) {}
        template <class T> __global__ void take(T) {}"#;
    let types = r#"#include "mode.h"
        struct Pixel { float gain; unsigned width; };
        struct Link { Link* next; short xs[2]; };
        struct NoLink { struct End { double next; short xs[2]; }* next; short xs[2]; };
        struct Tree { Tree *a, *b, *c; };
        template <class T> struct Span { T* data; };"#;
    Sources::from_files([
        ("./src/k.cu", kernels),
        ("detail/types.h", types),
        ("detail/mode.h", "enum class Mode : short { A };"),
    ])
    .unwrap()
});

fn compile<S: Checkable>(kernel: &str) -> Result<ptx_runtime::dynamic::Kernel<S>, Error> {
    Specialization::new(&SOURCES, "src/k.cu", kernel)
        .define("OFFSET", 1)
        .compile(HOPPER)
}

#[track_caller]
fn assert_mismatch<S: Checkable>(kernel: &str, reason: &str) {
    let error = compile::<S>(kernel).unwrap_err();
    assert!(matches!(error, Error::WrongSignature { .. }), "{error}");
    assert!(error.to_string().contains(reason), "{error}");
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Link(DeviceAddr<Link>, [i16; 2]);

/// The fields of `Pixel` in the wrong order.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Swapped(u32, f32);

#[test]
fn the_compiler_verifies_the_whole_signature() {
    let scale = compile::<(f16, &[f16], &mut [f16])>("scale<half, 8>").unwrap();
    assert_eq!(scale.name(), "scale<half, 8>");
    assert_eq!(scale.targets()[0].to_string(), "sm_90");
    compile::<(Texel, Option<&[Texel]>, i16, Float4, Link, &mut [u8])>("shapes").unwrap();

    assert_mismatch::<(i32, &[f32], &mut [f32])>(
        "scale<float, 8>",
        "parameter 1 does not match src/k.cu: Rust has `i32` but C++ has `f32`",
    );
    assert_mismatch::<(u32, &[i32], &mut [u32])>(
        "scale<unsigned, 8>",
        "parameter 2 does not match src/k.cu: Rust has elements of `i32`",
    );
    assert_mismatch::<(f32, &[f32], &[f32])>(
        "scale<float, 8>",
        "parameter 3 does not match src/k.cu: the kernel may write through it",
    );
    assert_mismatch::<(f32, &[f32])>("scale<float, 8>", "with 2 parameters");
    assert_mismatch::<(Texel, &[Swapped], i16, Float4, Link, &mut [u8])>(
        "shapes",
        "parameter 2 does not match src/k.cu: in the field `0` (in C++ `0`), Rust has `u32`",
    );
}

#[test]
fn only_a_struct_that_cpp_repeats_ends_the_comparison() {
    #[derive(Clone, Copy, DeviceType)]
    #[repr(C)]
    struct Span<T>(DeviceAddr<T>);
    type Cube<T> = Span<Span<Span<T>>>;
    const CUBE: &str = "take<Span<Span<Span<float>>>>";
    compile::<(Cube<f32>,)>(CUBE).unwrap();
    assert_mismatch::<(Cube<i32>,)>(CUBE, "Rust has a pointer to `i32`");
    assert_mismatch::<(Link,)>("take<NoLink>", "Rust has a pointer but C++ has `f64`");

    type Child = DeviceAddr<Tree>;
    #[derive(Clone, Copy, DeviceType)]
    #[repr(C)]
    struct Tree(Child, Child, Child);
    compile::<(Tree,)>("take<Tree>").unwrap();
}

#[test]
fn an_edit_to_a_header_outside_the_sources_is_noticed() {
    install_nvrtc();
    let dir = tempfile::tempdir().unwrap();
    let header = dir.path().join("real.h");
    let text = format!("#include {header:?}\n__global__ void k(Real) {{}}");
    let sources = Sources::from_files([("k.cu", text)]).unwrap();
    let takes_f32 = |ty: &str| {
        fs::write(&header, format!("using Real = {ty};")).unwrap();
        Specialization::new(&sources, "k.cu", "k").compile::<(f32,)>(HOPPER)
    };
    takes_f32("float").unwrap();
    assert!(matches!(
        takes_f32("int"),
        Err(Error::WrongSignature { .. })
    ));
}

#[test]
fn macros_reach_the_kernels_name_but_not_the_check() {
    let kernel = Specialization::new(&SOURCES, "src/k.cu", "scale<F, Count>")
        .define("OFFSET", 0)
        .define("F", "float")
        .define("Count", 3);
    let right = kernel.compile::<(f32, &[f32], &mut [f32])>(HOPPER);
    assert_eq!(right.unwrap().name(), "scale<F, Count>");
    let wrong = kernel.compile::<(i32, &[f32], &mut [f32])>(HOPPER);
    assert!(matches!(wrong, Err(Error::WrongSignature { .. })));
}

#[test]
fn a_newer_gpu_gets_ptx() {
    let future = Arch::new(99, 0);
    let kernel = Specialization::new(&SOURCES, "src/k.cu", "scale<int, 2>")
        .define("OFFSET", 0)
        .compile::<(i32, &[i32], &mut [i32])>(future);
    let target = kernel.unwrap().targets()[0];
    assert_eq!(target.code(), Code::Ptx);
    assert_eq!(target.arch(), Toolkit::new().newest_arch().unwrap());
}

/// The compiler's output, from a result that must be a compile error.
#[track_caller]
fn compile_log<T>(result: Result<T, Error>) -> String {
    match result.err().expect("an error") {
        Error::Compile { log, .. } => log,
        other => panic!("not a compile error: {other}"),
    }
}

#[test]
fn bad_input_is_a_typed_error() {
    let undefined =
        Specialization::new(&SOURCES, "src/k.cu", "scale<int, 2>")
            .compile::<(i32, &[i32], &mut [i32])>(HOPPER);
    let log = compile_log(undefined);
    assert!(log.contains("src/k.cu(3)"), "{log}");
    assert!(log.contains("OFFSET"), "{log}");
    assert!(matches!(
        compile::<()>("no_such_kernel"),
        Err(Error::Compile { .. })
    ));

    let nul_in_name = compile::<()>("a\0b").unwrap_err();
    assert!(nul_in_name.to_string().contains("NUL"));
    let nul_in_source = Sources::from_files([("k.cu", "a\0b")]).unwrap_err();
    assert!(nul_in_source.to_string().contains("NUL at byte 1"));

    let assemble = |ptx: &str| rtc::assemble(ptx, HOPPER, &Options::new());
    let log = compile_log(assemble(&PTX.replace("add.u32", "nonsense")));
    assert!(log.contains("nonsense"), "{log}");
    assert!(matches!(
        assemble(&PTX.replace("ret", "r\0t")),
        Err(Error::InvalidImage { .. })
    ));

    // An image that is cut short is refused, wherever the cut is.
    let image = assemble(PTX).unwrap();
    let cubin = image.as_bytes();
    for len in 0..cubin.len() {
        assert!(Image::from_cubin(&cubin[..len]).is_err(), "{len}");
    }
    let fatbin = READY_FATBIN.module().as_bytes();
    for len in 0..fatbin.len() {
        assert!(Image::from_fatbin(&fatbin[..len]).is_err(), "{len}");
    }
}

#[test]
fn modules_pick_by_capability_and_check_sizes() -> Result<(), Error> {
    let cubin = rtc::assemble(PTX, HOPPER, &Options::new())?;
    let ptx = Image::from_ptx(PTX)?;

    // Options reach ptxas.
    let with_load = ".version 7.0
        .target sm_80
        .address_size 64
        .entry k(.param .u64 p) {
            .reg .u64 %a;
            ld.param.u64 %a, [p];
            ld.global.u64 %a, [%a];
            st.u64 [%a], %a;
        }";
    let plain = rtc::assemble(with_load, HOPPER, &Options::new())?;
    let options = Options::new().load_caching(LoadCaching::Streaming);
    let streaming = rtc::assemble(with_load, HOPPER, &options)?;
    assert_ne!(plain.as_bytes(), streaming.as_bytes());

    let builder = Module::builder("m")
        .image(cubin.clone())
        .image(ptx.clone())
        .opencl("text");
    let module = builder.clone().build()?;
    let picked = |major| module.image_for(Arch::new(major, 0)).map(Image::as_bytes);
    assert_eq!(picked(6), None);
    assert_eq!(picked(8), Some(PTX.as_bytes()));
    assert_eq!(picked(9), Some(cubin.as_bytes()));
    assert_eq!(module.opencl(), Some("text"));

    assert_eq!(module.kernel::<(&mut [u32], u32)>("iota")?.name(), "iota");
    assert!(matches!(
        module.kernel::<(&mut [u32], u64)>("iota"),
        Err(Error::WrongSignature { .. })
    ));
    assert!(matches!(
        module.kernel::<()>("other"),
        Err(Error::NoSuchKernel { .. })
    ));
    for twice in [
        builder.clone().image(ptx),
        builder.clone().image(cubin),
        builder.opencl("more"),
    ] {
        let error = twice.build().unwrap_err();
        assert!(error.to_string().contains("added twice"));
    }
    Ok(())
}

/// What the test below runs in processes of its own.
#[test]
fn compiles_with_whatever_is_installed() {
    let sources = Sources::from_files([("k.cu", "__global__ void k() {}")]).unwrap();
    let expects_tools = std::env::var_os("EXPECT_NO_TOOLS").is_none();
    if expects_tools {
        LazyLock::force(&SOURCES);
    }
    let results = [
        Specialization::new(&sources, "k.cu", "k")
            .compile::<()>(HOPPER)
            .map(drop),
        rtc::assemble(PTX, HOPPER, &Options::new()).map(drop),
    ];
    for result in results {
        if expects_tools {
            assert!(result.is_ok(), "{result:?}");
        } else {
            assert!(
                matches!(result, Err(Error::ToolNotFound { .. })),
                "{result:?}"
            );
        }
    }
}

/// A file of the cache. Its date shows whether it was written again.
#[derive(Debug, PartialEq)]
struct Entry {
    created: Option<SystemTime>,
    bytes: Vec<u8>,
}

fn entries_in(cache: &Path) -> Vec<Entry> {
    let read = |path: &Path| Entry {
        created: path.metadata().unwrap().created().ok(),
        bytes: fs::read(path).unwrap(),
    };
    files_below(cache).iter().map(|path| read(path)).collect()
}

#[test]
fn the_disk_cache_serves_later_processes_and_heals() {
    let cache = tempfile::tempdir().unwrap();
    let run_in_new_process = |variables: &[(&str, &str)]| {
        let output = Command::new(std::env::current_exe().unwrap())
            .arg("compiles_with_whatever")
            .env("PTX_CACHE_DIR", cache.path())
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let printed = ptx_manifest::decode_text(&output.stdout);
        assert!(printed.contains("ok. 1 passed"), "{output:?}");
    };
    // NVRTC is installed now, so that it does not end up in the cache under test.
    LazyLock::force(&SOURCES);

    run_in_new_process(&[]);
    let first = entries_in(cache.path());
    assert_eq!(first.len(), 2);
    run_in_new_process(&[]);
    assert_eq!(entries_in(cache.path()), first);

    for path in files_below(cache.path()) {
        fs::write(path, "damaged").unwrap();
    }
    run_in_new_process(&[]);
    let healed = entries_in(cache.path());
    assert_eq!(healed.len(), first.len());
    for (healed, first) in healed.iter().zip(&first) {
        assert!(healed.bytes == first.bytes);
    }

    // A full cache does not stand in for tools that are missing.
    run_in_new_process(&[
        ("NVCC", ""),
        ("CUDA_HOME", ""),
        ("CUDA_PATH", ""),
        ("CUDA_ROOT", ""),
        ("HOME", ""),
        ("XDG_CACHE_HOME", ""),
        ("LD_LIBRARY_PATH", ""),
        ("PTX_TOOLKIT_SEARCH", "0"),
        ("EXPECT_NO_TOOLS", "1"),
    ]);
}
