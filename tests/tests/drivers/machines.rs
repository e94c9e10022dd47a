//! Machines that one real GPU cannot be: several GPUs, future ones, and old or broken drivers.

use ptx_tests::project::{Ran, stand_in_driver};
use std::process::Command;

/// Runs the `probe` program's steps against a stand-in that is built with these macros.
fn probe(macros: &[&str], steps: &str) -> Ran {
    let driver = stand_in_driver(macros);
    let mut command = Command::new(env!("CARGO_BIN_EXE_probe"));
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
