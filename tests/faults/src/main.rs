//! Scores a checker on forty faulty kernels and their fixes.
//!
//! ```sh
//! cargo run -p ptx-fault-tests --features slow -- cpu   # the CPU target
//! cargo run -p ptx-fault-tests --features slow -- gpu   # compute-sanitizer's four tools
//! ```
//!
//! With the names of kernels after `cpu` or `gpu`, it only launches those.
//!
//! The cases are model-labelled: a language model wrote each one, after a public bug report or a
//! textbook mistake, and said which version is faulty. It had not seen the checker. The faults are
//! meant to be what CUDA leaves undefined, since no checker can know that a formula is wrong. A case
//! stays in the set whether it is found or not.

mod cases;
mod score;

use cases::Sizes;
use ptx_runtime::{Cpu, Error, kernel};
use std::{
    process::{self, ExitCode},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

ptx_runtime::embed!();

kernel! {
    #[symbol = "faulty_*"]
    unsafe fn faulty(x: &[i32], out: &mut [i32], n: i32);
    #[symbol = "fixed_*"]
    unsafe fn fixed(x: &[i32], out: &mut [i32], n: i32);
}

/// A launch that takes longer is taken to hang.
const PATIENCE: Duration = Duration::from_secs(10);

/// What the process prints before it gives such a launch up.
const HANGS: &str = "the launch does not end";

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    let result = match arguments[..] {
        ["cpu"] => return score::cpu(),
        ["gpu"] => return score::gpu(),
        ["cpu", ref names @ ..] => names.iter().try_for_each(|name| on_cpu(name).map(drop)),
        ["gpu", ref names @ ..] => names.iter().try_for_each(|name| on_gpu(name).map(drop)),
        _ => {
            eprintln!("usage: faults cpu|gpu [KERNEL...]");
            return ExitCode::FAILURE;
        }
    };
    if let Err(error) = result {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

type Kernel = ptx_runtime::Kernel<(&'static [i32], &'static mut [i32], i32)>;

fn look_up(name: &str) -> Result<(Kernel, Sizes), Error> {
    if let Some(case) = name.strip_prefix("fixed_") {
        return Ok((FIXED.by_name(name)?, cases::sizes(case, true)));
    }
    let case = name.trim_start_matches("faulty_");
    Ok((FAULTY.by_name(name)?, cases::sizes(case, false)))
}

/// Numbers from -1 to 99, in no order.
fn input(len: usize) -> Vec<i32> {
    Vec::from_iter((0..len as i32).map(|i| (i * 37 + 11) % 101 - 1))
}

fn on_cpu(name: &str) -> Result<Vec<i32>, Error> {
    let (kernel, sizes) = look_up(name)?;
    let x = input(sizes.input);
    let mut allocation = vec![0; sizes.output + sizes.after_output];
    let out = &mut allocation[..sizes.output];
    // SAFETY: only the fixes are sound. A faulty kernel gets a process of its own.
    or_give_up(|| unsafe { kernel.launch(&Cpu::new(), sizes.launch, (&x, out, sizes.n)) })?;
    Ok(allocation)
}

fn on_gpu(name: &str) -> Result<Vec<i32>, Error> {
    let (kernel, sizes) = look_up(name)?;
    let context = ptx_runtime::context(0)?;
    let stream = context.default_stream();
    kernel.preload(&context)?;
    let x = stream.clone_htod(&input(sizes.input))?;
    // SAFETY: any bits are an `i32`.
    let mut allocation = unsafe { stream.alloc(sizes.output + sizes.after_output)? };
    if sizes.is_zeroed {
        stream.memset_zeros(&mut allocation)?;
    }
    let mut out = allocation.slice_mut(..sizes.output);
    or_give_up(|| -> Result<(), Error> {
        // SAFETY: as on the CPU.
        unsafe { kernel.launch(&stream, sizes.launch, (&x, &mut out, sizes.n))? };
        Ok(stream.synchronize()?)
    })?;
    Ok(stream.clone_dtoh(&allocation)?)
}

/// Ends the process if `launch` hangs, which is the only way to stop a kernel.
fn or_give_up<T>(launch: impl FnOnce() -> T) -> T {
    let (_running, ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            eprintln!("{HANGS}");
            process::abort();
        }
    });
    launch()
}
