//! The driver's own assembler.

use super::{
    context,
    driver::{Driver, Status},
    load::ErrorLog,
};
use crate::{Arch, Error, Suffix, Version};
use std::ptr::{null, null_mut};

const OPTION_TARGET: u32 = 9;
const INPUT_PTX: u32 = 1;

pub(crate) fn driver_version() -> Result<Version, Error> {
    Driver::get().map(|driver| driver.version)
}

/// `ptx` ends with a NUL, and `options` are pairs of `CUjit_option` and value.
pub(crate) fn assemble(
    name: &str,
    ptx: &[u8],
    arch: Arch,
    options: &[(u32, u32)],
) -> Result<Vec<u8>, Error> {
    let (context, driver, mut log) = (context(0)?, Driver::get()?, ErrorLog::new());
    context.bind_to_thread()?;
    let variant = match arch.suffix() {
        Suffix::Specific => 0x1_0000,
        Suffix::Family => 0x2_0000,
        _ => 0,
    };
    let target = (OPTION_TARGET, variant + arch.major() * 10 + arch.minor());
    let options = options
        .iter()
        .chain([&target])
        .map(|&(option, value)| (option, value as usize));
    let (keys, mut values): (Vec<_>, Vec<_>) = options.chain(log.options()).unzip();
    let (mut state, mut cubin, mut len) = (null_mut(), null(), 0);
    // SAFETY: the options and the log outlive the link, and the cubin is copied before it ends.
    let result = unsafe {
        (driver.cuLinkCreate_v2)(
            keys.len() as u32,
            keys.as_ptr(),
            values.as_mut_ptr(),
            &mut state,
        )
        .ok()
        .and_then(|()| {
            let added = (driver.cuLinkAddData_v2)(
                state,
                INPUT_PTX,
                ptx.as_ptr(),
                ptx.len(),
                c"input.ptx".as_ptr(),
                0,
                null(),
                null_mut(),
            )
            .ok();
            let linked =
                added.and_then(|()| (driver.cuLinkComplete)(state, &mut cubin, &mut len).ok());
            let bytes = linked.map(|()| std::slice::from_raw_parts(cubin, len).to_vec());
            let _ = (driver.cuLinkDestroy)(state);
            bytes
        })
    };
    result.map_err(|status: Status| match log.text() {
        log if log.is_empty() => status.into_error(format!("assemble {name} for {arch}")),
        log => Error::Compile {
            module: name.into(),
            log,
        },
    })
}
