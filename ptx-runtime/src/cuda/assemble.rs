//! The driver's own assembler, which stands in where there is no ptxas.

use super::{
    driver::Driver,
    failure::driver_error,
    gpu::context,
    jit::JitOptions,
    status::Status,
    sys::{Handle, jit_input, jit_option, jit_target},
};
use crate::error::Error;
use ptx_manifest::{Arch, Suffix, Version};
use std::ptr::{null, null_mut};

/// The newest CUDA version that the installed driver supports.
pub(crate) fn driver_version() -> Result<Version, Error> {
    Ok(Driver::get()?.version)
}

/// Makes a cubin. `ptx` ends with a NUL, and `options` are pairs of `CUjit_option` and value.
pub(crate) fn assemble(
    name: &str,
    ptx: &[u8],
    arch: Arch,
    options: &[(u32, u32)],
) -> Result<Vec<u8>, Error> {
    // The linker needs a current context, but that of any GPU serves every target.
    let context = context(0)?;
    let driver = Driver::get()?;
    context.bind_to_thread()?;

    let mut options = options.to_vec();
    options.push((jit_option::TARGET, target_number(arch)));
    let mut options = JitOptions::new(&options);
    link(driver, ptx, &mut options).map_err(|status| {
        let log = options.log();
        if log.is_empty() {
            driver_error(status, format!("assemble {name} for {arch}"))
        } else {
            Error::Compile {
                module: name.into(),
                log,
            }
        }
    })
}

/// The `CUjit_target` of an architecture.
fn target_number(arch: Arch) -> u32 {
    let base = match arch.suffix() {
        Suffix::Specific => jit_target::ACCELERATED_BASE,
        Suffix::Family => jit_target::FAMILY_BASE,
        _ => 0,
    };
    base + arch.major() * 10 + arch.minor()
}

fn link(driver: &Driver, ptx: &[u8], options: &mut JitOptions) -> Result<Vec<u8>, Status> {
    let mut state = null_mut();
    // SAFETY: both arrays have `count` items, and they and the log outlive the link.
    unsafe {
        (driver.cuLinkCreate_v2)(
            options.count(),
            options.keys(),
            options.values(),
            &mut state,
        )
    }
    .check()?;
    // SAFETY: the link was just created.
    let cubin = unsafe { complete_link(driver, state, ptx) };
    // SAFETY: the cubin is a copy, and the link is not used again.
    let _ = unsafe { (driver.cuLinkDestroy)(state) };
    cubin
}

/// # Safety
///
/// `state` must be a link that is not complete yet.
unsafe fn complete_link(driver: &Driver, state: Handle, ptx: &[u8]) -> Result<Vec<u8>, Status> {
    let name = c"input.ptx".as_ptr();
    // SAFETY: the text is passed with its length, and no options are given.
    unsafe {
        (driver.cuLinkAddData_v2)(
            state,
            jit_input::PTX,
            ptx.as_ptr(),
            ptx.len(),
            name,
            0,
            null(),
            null_mut(),
        )
    }
    .check()?;

    let mut cubin = null();
    let mut len = 0;
    // SAFETY: the call writes one pointer and one length.
    unsafe { (driver.cuLinkComplete)(state, &mut cubin, &mut len) }.check()?;
    // SAFETY: the link owns these bytes until it is destroyed.
    Ok(unsafe { std::slice::from_raw_parts(cubin, len) }.to_vec())
}
