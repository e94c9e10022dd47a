use crate::*;
use ptx_runtime::{
    Code,
    dynamic::{Image, Module},
    rtc::{self, Options},
};
use ptx_tests::kernels::{ONLY_AMPERE, READY_FATBIN};

const PTX: &str = include_str!("../../kernels/main/handwritten.ptx");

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
fn each_card_gets_the_best_image_and_modules_can_be_dropped() -> Outcome {
    let cubin = |arch: &str| {
        rtc::assemble(
            PTX,
            arch.parse().unwrap(),
            &Options::new().max_registers(32),
        )
    };
    let with_ptx = || Image::from_ptx(PTX).map(|ptx| Module::builder("iota").image(ptx));
    assert_eq!(
        run_iota(&with_ptx()?.image(cubin("80")?).build()?)?,
        Code::Ptx
    );
    assert_eq!(
        run_iota(&with_ptx()?.image(cubin("90")?).build()?)?,
        Code::Machine
    );
    assert_fails(
        run_iota(&Module::builder("iota").image(cubin("80")?).build()?),
        &["embedded: sm_80", "sm_90"],
    );

    let stream = stream();
    let mut out = put(&stream, &[0]);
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
    if std::env::var_os("PTX_TOOLKIT_SEARCH").is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again
            .args(["--ignored", "the_driver_assembles"])
            .env("PTX_TOOLKIT_SEARCH", "0")
            .env("PTX_CACHE_DIR", "off");
        let output = again
            .envs(
                [
                    "NVCC",
                    "CUDA_HOME",
                    "CUDA_PATH",
                    "CUDA_ROOT",
                    "HOME",
                    "XDG_CACHE_HOME",
                ]
                .map(|name| (name, "")),
            )
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"),
            "{output:?}"
        );
    } else {
        let arch = "90a".parse().unwrap();
        let image = rtc::assemble(PTX, arch, &Options::new().max_registers(32))?;
        assert_eq!(
            run_iota(&Module::builder("iota").image(image).build()?)?,
            Code::Machine
        );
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
