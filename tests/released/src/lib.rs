//! A program written against release 0.1.0. **Nothing in this directory is ever edited.**
//!
//! It uses every public item of `ptx-build` and `ptx-runtime` and every form of the macros. If it
//! stops compiling, users' programs do too: change the library, not this. Most functions here are
//! never called, since compiling them is the test. Later lints and formats do not apply to it.

#![allow(warnings, future_incompatible, clippy::all)]

#[macro_use]
mod shared;

mod buffers;
mod declared;
mod errors;
mod handles;
mod inferred;
mod run_time;
mod types;

ptx_runtime::embed!();

#[test]
fn a_kernel_runs_on_the_cpu() {
    use inferred::on_cpu::{OFFSET, twin};
    use ptx_runtime::{Cpu, Launch};

    let cpu = Cpu::new();
    let mut out = [0; 3];
    // SAFETY: no other test uses the variable, and each thread has its own element.
    unsafe {
        OFFSET.write(&cpu, &10).unwrap();
        twin(&cpu, Launch::new(1, 3), &mut out).unwrap();
    }
    assert_eq!(out, [10, 11, 12]);
}

#[test]
fn modules_are_named_after_their_files() {
    let mut names: Vec<_> = ptx_runtime::modules!()
        .iter()
        .map(|module| module.name())
        .collect();
    names.sort();
    assert_eq!(names, ["ops", "portable", "text"]);
}
