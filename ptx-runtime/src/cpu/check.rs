//! Runs a launch under the checker that a checked module brings along.

use super::{
    abi::{CheckedLaunch, Checker, Description, Slice},
    grid::Outcome,
};
use crate::error::Error;
use ptx_manifest::decode_text;
use std::{cell::UnsafeCell, ffi::CString, marker::PhantomData};

pub(super) struct Check<'a> {
    checker: &'static Checker,
    launch: UnsafeCell<CheckedLaunch>,
    /// The launch points to these.
    _kernel: CString,
    _slices: PhantomData<&'a [Slice]>,
}

impl<'a> Check<'a> {
    pub(super) fn new(
        checker: &'static Checker,
        kernel: &str,
        description: Description,
        slices: &'a [Slice],
        dynamic_shared_bytes: u32,
    ) -> Self {
        let kernel = CString::new(kernel).unwrap_or_default();
        let launch = CheckedLaunch {
            kernel: kernel.as_ptr(),
            parameters: description.parameters,
            slices: slices.as_ptr(),
            slice_count: slices.len(),
            dynamic_shared_bytes,
            state: std::ptr::null_mut(),
            finding: [0; _],
        };
        Self {
            checker,
            launch: UnsafeCell::new(launch),
            _kernel: kernel,
            _slices: PhantomData,
        }
    }

    /// Calls `run_blocks` with the checker watching this thread.
    ///
    /// # Safety
    ///
    /// Only one thread at a time may run the launch's blocks.
    pub(super) unsafe fn watch(&self, run_blocks: impl FnOnce()) {
        // SAFETY: the launch outlives the call, and its users take turns.
        unsafe { (self.checker.attach)(self.launch.get()) };
        run_blocks();
        // SAFETY: null stands for no launch.
        unsafe { (self.checker.attach)(std::ptr::null_mut()) };
    }

    /// Calls `run_grid` as often as the checker asks, which undoes the writes in between.
    ///
    /// A finding panics, so that a test which accepts an error cannot miss it.
    pub(super) fn run(&self, run_grid: impl Fn() -> Result<Outcome, Error>) -> Result<(), Error> {
        let result = loop {
            let result = run_grid();
            let was_in_order = matches!(result, Ok(Outcome::InOrder));
            // SAFETY: no block runs now, and the launch's memory is still borrowed.
            if !unsafe { (self.checker.finish)(self.launch.get(), result.is_ok(), was_in_order) } {
                break result;
            }
        };
        // SAFETY: the checker is done with the launch.
        let text = unsafe { &(*self.launch.get()).finding };
        let finding = text.split(|&byte| byte == 0).next().unwrap_or_default();
        assert!(finding.is_empty(), "{}", decode_text(finding));
        result.map(drop)
    }
}
