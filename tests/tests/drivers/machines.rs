//! Machines that one real GPU cannot be: several GPUs, future ones, and old or broken drivers.

use ptx_tests::project::{Ran, on_target, stand_in_driver};
use std::{env, fs};

/// Runs the `probe` program's steps against a stand-in that is built with these macros.
fn probe(macros: &[&str], steps: &str) -> Ran {
    let driver = stand_in_driver(macros);
    let mut command = on_target(env!("CARGO_BIN_EXE_probe"));
    command
        .args(steps.split(' '))
        .env("LD_LIBRARY_PATH", driver.path());
    Ran::of(&mut command)
}

#[test]
fn unusable_drivers_are_typed_errors() {
    for (situation, message) in [
        ("INIT=34", "take its `stubs` folder out of LD_LIBRARY_PATH"),
        ("INIT=100", "there is no GPU 0: the driver finds 0"),
        ("INIT=803", "cannot start the NVIDIA driver: CUDA error 803"),
        (
            "VERSION=11080",
            "needs a driver for CUDA 12.0, but the installed one supports 11.8",
        ),
        ("WITHOUT_LIBRARIES", "has no `cuLibraryLoadData`"),
    ] {
        probe(&[situation], "copy:0:0").succeeds(&[message]);
    }
}

#[test]
fn two_gpus_from_one_thread_share_one_load() {
    let steps = "copy:0:0 copy:1:1 copy:0:0 from_hopper_on:1:1 from_hopper_on:0:0 copy:0:1";
    let output = probe(&[], steps).succeeds(&[
        "from_hopper_on:1:1: Ok",
        "`from_hopper_on` exists only for sm_90, which GPU 0 (Card 80, sm_80,",
        "argument 2 lives on GPU 1, but the stream is on GPU 0",
        "message=loaded a module module=\"basics\"",
        "message=loaded a kernel kernel=\"copy_or_zero\" device=GPU 1",
    ]);
    let calls: Vec<_> = output
        .lines()
        .filter_map(|line| line.strip_prefix("driver: "))
        .collect();
    assert_eq!(
        calls,
        [
            "load",
            "launch on 80",
            "launch on 90",
            "launch on 80",
            "launch on 90"
        ]
    );
}

#[test]
fn the_driver_has_the_last_word_on_a_future_gpu() {
    probe(&["CARDS=170"], "copy:0:0 only_ampere:0:0")
        .succeeds(&["copy:0:0: Ok", "only_ampere:0:0: Ok"]);
    probe(&["CARDS=170", "REFUSAL=209"], "only_ampere:0:0").succeeds(&[
        "no code for GPU 0 (Card 170, sm_170",
        "embedded: sm_80.",
        "Add 170 to `archs`",
    ]);
    probe(&["CARDS=170", "REFUSAL=222", "VERSION=12000"], "copy:0:0").succeeds(&[
        "needs a driver for CUDA 1",
        "supports 12.0",
        "add 170",
    ]);
}

#[test]
fn a_failed_load_is_not_remembered() {
    let output = probe(&["FIRST_LOAD=2"], "copy:0:0 copy:0:0").succeeds(&[
        "copy:0:0: Err(cannot load `basics` on GPU 0",
        "copy:0:0: Ok",
    ]);
    assert_eq!(output.matches("driver: load").count(), 2);
}

#[test]
fn a_driver_older_than_the_toolkit_is_named() {
    let bytes = ptx_tests::kernels::SAXPY.module().as_bytes();
    let fatbin = ptx_manifest::readers::fatbin::read(bytes).unwrap();
    // CUDA 12 writes what every driver from 12.0 on reads, so the refusal then has no known cause.
    let built_by_cuda_13 = fatbin.min_driver().minor() > 0;
    let expected = if built_by_cuda_13 {
        "the compression of `basics` needs a driver for CUDA 13.0, \
         but the installed one supports 12.2"
    } else {
        "cannot load `basics`"
    };
    probe(&["REFUSAL=200", "VERSION=12020"], "copy:0:0").succeeds(&[expected]);
}

#[test]
fn a_stub_anywhere_on_the_path_yields_to_the_driver() {
    // A driver's package may lack the name for linking, and the stub has no other.
    let driver = stand_in_driver(&[]);
    fs::remove_file(driver.path().join("libcuda.so")).unwrap();
    let stub = stand_in_driver(&["INIT=34"]);
    fs::remove_file(stub.path().join("libcuda.so.1")).unwrap();

    for path in [[driver.path(), stub.path()], [stub.path(), driver.path()]] {
        let mut command = on_target(env!("CARGO_BIN_EXE_probe"));
        command
            .arg("copy:0:0")
            .env("LD_LIBRARY_PATH", env::join_paths(path).unwrap());
        Ran::of(&mut command).succeeds(&["copy:0:0: Ok", "driver: launch on 80"]);
    }
}

#[test]
fn a_fault_that_is_newer_than_cudarc_is_still_a_fault() {
    probe(&["REFUSAL=721"], "copy:0:0")
        .succeeds(&["an earlier kernel faulted with CUDA error 721"]);
}

#[test]
fn an_orin_is_not_told_that_it_has_the_code_of_other_cards() {
    probe(&["CARDS=87", "REFUSAL=209"], "only_ampere:0:0")
        .succeeds(&["no code for GPU 0 (Card 87, sm_87", "Add 87 to `archs`"]);
}
