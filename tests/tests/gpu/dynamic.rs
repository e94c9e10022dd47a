//! Modules that are put together or assembled while the program runs.

use crate::*;
use ptx_runtime::{
    Code,
    dynamic::{Image, Module},
    rtc::{self, Options},
};
use ptx_tests::kernels::{ONLY_AMPERE, READY_FATBIN};

const PTX: &str = include_str!("../../kernels/main/handwritten.ptx");

/// Checks the module's `iota`, and tells which kind of code the GPU loaded for it.
fn run_iota(module: &Module) -> Result<Code, ptx_runtime::Error> {
    let stream = stream();
    let iota = module.kernel::<(&mut [u32], u32)>("iota")?;
    let mut out = put(&stream, &[0; 48]);
    unsafe { iota.launch(&stream, Launch::for_len(48), (&mut out, 5))? };
    assert_eq!(get(&out), Vec::from_iter(5..53));
    Ok(iota.target_on(stream.context())?.unwrap().code())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn each_gpu_gets_the_best_image_and_modules_can_be_dropped() -> Outcome {
    let options = Options::new().max_registers(32);
    let cubin = |arch: &str| rtc::assemble(PTX, arch.parse().unwrap(), &options);
    let with_ptx = Module::builder("iota").image(Image::from_ptx(PTX)?);

    let ptx_and_ampere = with_ptx.clone().image(cubin("80")?).build()?;
    assert_eq!(run_iota(&ptx_and_ampere)?, Code::Ptx);
    drop(ptx_and_ampere);

    let ptx_and_hopper = with_ptx.image(cubin("90")?).build()?;
    assert_eq!(run_iota(&ptx_and_hopper)?, Code::Machine);
    drop(ptx_and_hopper);

    let only_ampere = Module::builder("iota").image(cubin("80")?).build()?;
    assert_fails(run_iota(&only_ampere), &["embedded: sm_80", "sm_90"]);
    drop(only_ampere);

    let stream = stream();
    let mut out = put(&stream, &[0]);
    // The module is dropped here, and the kernel as soon as it has been launched.
    let fill = |bytes| {
        Module::builder("fill")
            .image(Image::from_fatbin(bytes)?)
            .build()?
            .kernel::<(i16, &mut [i32])>("fill")
    };
    unsafe { fill(READY_FATBIN.module().as_bytes())?.launch(&stream, one(), (4, &mut out))? };
    assert_eq!(get(&out), [4]);
    assert!(!fill(ONLY_AMPERE.module().as_bytes())?.runs_on(stream.context()));
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_driver_assembles_where_there_is_no_ptxas() -> Outcome {
    // The toolkit is found through the environment, so hiding it takes a new process.
    if std::env::var_os("PTX_TOOLKIT_SEARCH").is_none() {
        run_again_without_a_toolkit();
    } else {
        let arch = "90a".parse().unwrap();
        let image = rtc::assemble(PTX, arch, &Options::new().max_registers(32))?;
        let module = Module::builder("iota").image(image).build()?;
        assert_eq!(run_iota(&module)?, Code::Machine);
        assert_fails(
            rtc::assemble(&PTX.replace("add.u32", "nonsense"), arch, &Options::new()),
            &["does not compile", "nonsense"],
        );
        assert_fails(
            rtc::assemble(PTX, arch, &Options::new().warnings_as_errors(true)),
            &["ptxas was not found"],
        );
    }
    Ok(())
}

fn run_again_without_a_toolkit() {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command
        .args(["--ignored", "the_driver_assembles"])
        .env("PTX_TOOLKIT_SEARCH", "0")
        .env("PTX_CACHE_DIR", "off");
    for name in [
        "NVCC",
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_ROOT",
        "HOME",
        "XDG_CACHE_HOME",
    ] {
        command.env(name, "");
    }
    let output = command.output().unwrap();
    let printed = ptx_manifest::decode_text(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{output:?}");
}
