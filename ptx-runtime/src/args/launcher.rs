//! From the typed arguments of a launcher to its call.

use super::{
    signature::{Binder, Signature},
    slots::Slots,
};
use crate::{
    cuda::{Caller, Launcher},
    cudarc_api::CudaStream,
    error::Error,
};
use std::{mem::MaybeUninit, panic::Location};

/// Orders the buffers, and calls the launcher.
///
/// # Errors
///
/// Fails if a buffer cannot be used, or if the launcher has a CUDA error or throws.
///
/// # Safety
///
/// `S` and `R` must match the launcher's parameters and result, and its own conditions must hold.
/// For a status, `R` is `()`.
#[inline]
#[track_caller]
pub unsafe fn call_launcher<'a, S: Signature + 'a, R>(
    launcher: &Launcher,
    stream: &'a CudaStream,
    arguments: S::Arguments<'a, CudaStream>,
) -> Result<R, Error> {
    let caller = Location::caller();
    let binder = Binder::new(stream, launcher.alignments);
    // SAFETY: the caller vouches for the types and the rest.
    let submit = |slots: &mut Slots| unsafe { submit(launcher, stream, slots, caller) };
    binder.with_slots::<S, R>(launcher.name, arguments, submit)
}

/// The same for a function with a contract. `check` gets the arguments as the launcher would.
///
/// # Errors
///
/// As for [`call_launcher`], and the error of `check`.
///
/// # Safety
///
/// As for [`call_launcher`], provided that `check` succeeds.
#[inline]
#[track_caller]
pub unsafe fn call_under_contract<'a, S: Signature + 'a, R>(
    launcher: &Launcher,
    stream: &'a CudaStream,
    arguments: S::Arguments<'a, CudaStream>,
    check: impl FnOnce(&Slots) -> Result<(), Error>,
) -> Result<R, Error> {
    let caller = Location::caller();
    let binder = Binder::under_contract(stream, launcher.alignments);
    binder.with_slots::<S, R>(launcher.name, arguments, |slots| {
        check(slots)?;
        // SAFETY: as in `call_launcher`.
        unsafe { submit(launcher, stream, slots, caller) }
    })
}

/// # Safety
///
/// The slots and `R` must match the launcher, and its own conditions must hold.
#[inline]
unsafe fn submit<R>(
    launcher: &Launcher,
    stream: &CudaStream,
    slots: &mut Slots,
    caller: Caller,
) -> Result<R, Error> {
    let mut result = MaybeUninit::<R>::uninit();
    // SAFETY: the caller vouches for the slots, and the result has room for an `R`.
    unsafe {
        launcher.submit(
            stream,
            slots.as_mut_ptr(),
            result.as_mut_ptr().cast(),
            caller,
        )?
    };
    // SAFETY: the launcher has returned, so its result is stored.
    Ok(unsafe { result.assume_init() })
}
