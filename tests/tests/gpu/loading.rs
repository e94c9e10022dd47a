//! Which image a GPU loads, and what is said when it has none.

use crate::*;
use ptx_runtime::{Code, Error};
use ptx_tests::{kernels::*, mirrors};

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_kind_of_input_runs() -> Outcome {
    let stream = stream();
    for (kernel, code) in [
        (ONLY_OLD_PTX, Code::Ptx),
        (READY_CUBIN, Code::Machine),
        (READY_FATBIN, Code::Machine),
    ] {
        let mut out = put(&stream, &[0; 2]);
        unsafe { kernel.launch(&stream, Launch::new(1, 2), (-7, &mut out))? };
        assert_eq!(get(&out), [-7; 2]);
        let target = kernel.target_on(stream.context())?;
        assert_eq!(target.map(|target| target.code()), Some(code));
        assert!(kernel.runs_on(stream.context()));
        assert!(kernel.attributes(stream.context())?.registers > 0);
    }
    let mut out = put(&stream, &[0]);
    unsafe { fill_wide(&stream, one(), [3; 1200], &mut out)? };
    assert_eq!(get(&out)[0], 3);
    assert_eq!(unsafe { FILLS.read(&stream)? }, 1);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn load_errors_explain_themselves() {
    let stream = stream();
    let gpu_name = stream.context().name().unwrap();
    let mut out = put(&stream, &[0]);
    unsafe {
        assert_fails(
            only_ampere(&stream, one(), 0, &mut out),
            &[&gpu_name, "embedded: sm_80.", "Add 90 to `archs`"],
        );
        assert_fails(
            no_code(&stream, one(), 0, &mut out),
            &["embedded: none, since no target", "Add 90"],
        );
        assert_fails(
            for_no_known_card(&stream, one(), &mut out),
            &["exists only for sm_990", &gpu_name],
        );
        assert_fails(
            mirrors::COPY_BF16.preload(stream.context()),
            &["exists only for sm_100"],
        );
        assert_fails(
            too_new(&stream, one()),
            &["needs a driver for CUDA 13.9", "installed one supports"],
        );
        assert_fails(
            broken(&stream, one()),
            &["`broken` does not compile", "nonsense"],
        );
    }
    assert!(!ONLY_AMPERE.runs_on(stream.context()));
    assert!(ONLY_AMPERE.target_on(stream.context()).unwrap().is_none());
    assert!(matches!(
        ptx_runtime::context(99),
        Err(Error::NoDevice {
            ordinal: 99,
            count: 1..,
            ..
        })
    ));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn modules_preload_what_exists_for_the_gpu() {
    let context = ptx_runtime::context(0).unwrap();
    let failed = ptx_runtime::modules!()
        .iter()
        .filter(|module| module.preload(&context).is_err());
    let names: Vec<_> = failed.map(|module| module.name()).collect();
    assert_eq!(
        names,
        ["only_ampere", "no_code", "from_the_future", "broken"]
    );
}
