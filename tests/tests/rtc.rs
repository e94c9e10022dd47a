//! Compiling at run time, with the real ptxas and NVRTC. None of it needs a GPU.

use ptx_runtime::{
    Arch, Code, DeviceAddr, DeviceType, Error, Float4,
    dynamic::{Checkable, Image, Module},
    half::f16,
    rtc::{self, LoadCaching, Options, Sources, Specialization, Toolkit},
};
use ptx_tests::kernels::{READY_FATBIN, Texel};
use ptx_toolkit::{Env, Release, Tool};
use std::{process::Command, sync::LazyLock};

const PTX: &str = include_str!("../kernels/main/handwritten.ptx");
const HOPPER: Arch = Arch::new(9, 0);

static SOURCES: LazyLock<Sources> = LazyLock::new(|| {
    if Tool::Nvrtc.find(&Env::default(), None).is_err() {
        env!("PTX_FETCH_TOOLKIT")
            .parse::<Release>()
            .unwrap()
            .fetch(Tool::Nvrtc, None, false)
            .unwrap();
    }
    let kernels = r#"#include "../detail/types.h"
        #include <cuda_fp16.h>
        template <class T, int N> __global__ void scale(T factor, const T* __restrict__ in, T* out) { *out = *in * factor * T(N + OFFSET); }
        __global__ void shapes(Pixel p, const Pixel* all, Mode mode, float4 v, Link link, void* any) {}"#;
    let types = "#include \"mode.h\"\nstruct Pixel { float gain; unsigned width; };\nstruct Link { Link* next; short xs[2]; };";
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
    assert!(
        matches!(error, Error::WrongSignature { .. }) && error.to_string().contains(reason),
        "{error}"
    );
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Link(DeviceAddr<Link>, [i16; 2]);

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Swapped(u32, f32);

#[test]
fn the_compiler_verifies_the_whole_signature() {
    let scale = compile::<(f16, &[f16], &mut [f16])>("scale<half, 8>").unwrap();
    assert_eq!(
        (scale.name(), scale.targets()[0].to_string()),
        ("scale<half, 8>", "sm_90".into())
    );
    compile::<(Texel, Option<&[Texel]>, i16, Float4, Link, &mut [u8])>("shapes").unwrap();

    assert_mismatch::<(i32, &[f32], &mut [f32])>("scale<float, 8>", "parameter 1 is not of `i32`");
    assert_mismatch::<(u32, &[i32], &mut [u32])>(
        "scale<unsigned, 8>",
        "parameter 2 is not a pointer to `i32`",
    );
    assert_mismatch::<(f32, &[f32], &[f32])>("scale<float, 8>", "parameter 3 is declared `&[T]`");
    assert_mismatch::<(f32, &[f32])>("scale<float, 8>", "with 2 parameters");
    assert_mismatch::<(Texel, &[Swapped], i16, Float4, Link, &mut [u8])>(
        "shapes",
        "parameter 2 is not a pointer to `Swapped`",
    );
}

#[test]
fn a_newer_card_gets_ptx() {
    let future = Arch::new(99, 0);
    let kernel = Specialization::new(&SOURCES, "src/k.cu", "scale<int, 2>")
        .define("OFFSET", 0)
        .compile::<(i32, &[i32], &mut [i32])>(future);
    let target = kernel.unwrap().targets()[0];
    assert_eq!(
        (target.code(), target.arch()),
        (Code::Ptx, Toolkit::new().newest_arch().unwrap())
    );
}

#[test]
fn bad_input_is_a_typed_error() {
    let undefined =
        Specialization::new(&SOURCES, "src/k.cu", "scale<int, 2>")
            .compile::<(i32, &[i32], &mut [i32])>(HOPPER);
    assert!(
        matches!(undefined, Err(Error::Compile { log, .. }) if log.contains("src/k.cu(3)") && log.contains("OFFSET"))
    );
    assert!(matches!(
        compile::<()>("no_such_kernel"),
        Err(Error::Compile { .. })
    ));
    assert!(
        compile::<()>("a\0b")
            .unwrap_err()
            .to_string()
            .contains("NUL")
    );
    assert!(
        Sources::from_files([("k.cu", "a\0b")])
            .unwrap_err()
            .to_string()
            .contains("NUL at byte 1")
    );
    let assemble = |ptx: &str| rtc::assemble(ptx, HOPPER, &Options::new());
    assert!(
        matches!(assemble(&PTX.replace("add.u32", "nonsense")), Err(Error::Compile { log, .. }) if log.contains("nonsense"))
    );
    assert!(matches!(
        assemble(&PTX.replace("ret", "r\0t")),
        Err(Error::InvalidImage { .. })
    ));

    let (cubin, fatbin) = (assemble(PTX).unwrap(), READY_FATBIN.module().as_bytes());
    assert!(
        (0..cubin.as_bytes().len()).all(|len| Image::from_cubin(&cubin.as_bytes()[..len]).is_err())
    );
    assert!((0..fatbin.len()).all(|len| Image::from_fatbin(&fatbin[..len]).is_err()));
}

#[test]
fn modules_pick_by_capability_and_check_sizes() -> Result<(), Error> {
    let (cubin, ptx) = (
        rtc::assemble(PTX, HOPPER, &Options::new())?,
        Image::from_ptx(PTX)?,
    );
    let loading = ".version 7.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p) { .reg .u64 %a; ld.param.u64 %a, [p]; ld.global.u64 %a, [%a]; st.u64 [%a], %a; }";
    let [plain, streaming] = [
        Options::new(),
        Options::new().load_caching(LoadCaching::Streaming),
    ]
    .map(|options| rtc::assemble(loading, HOPPER, &options).unwrap());
    assert_ne!(plain.as_bytes(), streaming.as_bytes());

    let builder = Module::builder("m")
        .image(cubin.clone())
        .image(ptx.clone())
        .opencl("text");
    let module = builder.clone().build()?;
    let picked = |major| module.image_for(Arch::new(major, 0)).map(Image::as_bytes);
    assert_eq!(
        [picked(6), picked(8), picked(9)],
        [None, Some(PTX.as_bytes()), Some(cubin.as_bytes())]
    );
    assert_eq!(
        (
            module.opencl(),
            module.kernel::<(&mut [u32], u32)>("iota")?.name()
        ),
        (Some("text"), "iota")
    );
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
        assert!(
            twice
                .build()
                .unwrap_err()
                .to_string()
                .contains("added twice")
        );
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
        assert!(
            if expects_tools {
                result.is_ok()
            } else {
                matches!(result, Err(Error::ToolNotFound { .. }))
            },
            "{result:?}"
        );
    }
}

#[test]
fn the_disk_cache_serves_later_processes_and_heals() {
    let cache = tempfile::tempdir().unwrap();
    let run = |variables: &[(&str, &str)]| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command
            .arg("compiles_with_whatever")
            .env("PTX_CACHE_DIR", cache.path())
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"),
            "{output:?}"
        );
    };
    let entries = || {
        ptx_tests::files_below(cache.path())
            .into_iter()
            .map(|path| {
                (
                    path.metadata().unwrap().created().ok(),
                    std::fs::read(path).unwrap(),
                )
            })
            .collect::<Vec<_>>()
    };
    LazyLock::force(&SOURCES);
    run(&[]);
    let first = entries();
    run(&[]);
    assert_eq!((first.len(), &entries()), (2, &first));
    ptx_tests::files_below(cache.path())
        .iter()
        .for_each(|path| std::fs::write(path, "damaged").unwrap());
    run(&[]);
    assert!(
        entries()
            .iter()
            .map(|entry| &entry.1)
            .eq(first.iter().map(|entry| &entry.1))
    );

    let unset = [
        "NVCC",
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_ROOT",
        "HOME",
        "XDG_CACHE_HOME",
        "LD_LIBRARY_PATH",
    ]
    .map(|name| (name, ""));
    run(&[
        &unset[..],
        &[("PTX_TOOLKIT_SEARCH", "0"), ("EXPECT_NO_TOOLS", "1")],
    ]
    .concat());
}
