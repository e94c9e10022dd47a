//! A crate that has only launchers, and so needs no `embed!`.

#![cfg(feature = "slow")]

#[ptx_runtime::launchers]
extern "C" {
    fn mark_in_other_crate() -> i32;
}

/// What this crate's kernel writes, or the CUDA runtime's error as a negative number.
#[no_mangle]
pub extern "C" fn other_mark() -> i32 {
    // SAFETY: the launcher takes nothing, and allocates its own buffer.
    unsafe { mark_in_other_crate() }
}
