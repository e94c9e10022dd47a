//! From the typed arguments of a launcher to its call.

use super::{
    signature::{Binder, Signature},
    slots::Slots,
};
use crate::{cuda::Launcher, cudarc_api::CudaStream, error::Error};
use std::{mem::MaybeUninit, panic::Location};

type Check<'a> = &'a dyn Fn(&Slots) -> Result<(), Error>;

/// Orders the buffers, and calls the launcher.
///
/// `contract` is the check of a function that has one. It gets the arguments as the launcher would.
///
/// # Errors
///
/// Fails if a buffer cannot be used, if the check fails, or if the launcher has a CUDA error or throws.
///
/// # Safety
///
/// `S` and `R` must match the launcher's parameters and result, where a status is `()`. Its own
/// conditions must hold, provided that the check succeeds.
#[inline]
#[track_caller]
pub unsafe fn call_launcher<'a, S: Signature + 'a, R>(
    launcher: &Launcher,
    stream: &'a CudaStream,
    arguments: S::Arguments<'a, CudaStream>,
    contract: Option<Check<'_>>,
) -> Result<R, Error> {
    let caller = Location::caller();
    let binder = match contract {
        Some(_) => Binder::under_contract(stream, launcher.alignments),
        None => Binder::new(stream, launcher.alignments),
    };
    binder.with_slots::<S, R>(launcher.name, arguments, |slots| {
        contract.map_or(Ok(()), |check| check(slots))?;
        let mut result = MaybeUninit::<R>::uninit();
        let place = result.as_mut_ptr().cast();
        // SAFETY: the caller vouches for the slots, and the result has room for an `R`.
        unsafe { launcher.submit(stream, slots.as_mut_ptr(), place, caller)? };
        // SAFETY: the launcher has returned, so its result is stored.
        Ok(unsafe { result.assume_init() })
    })
}
