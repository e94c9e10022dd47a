//! openvm's launchers without cudarc, called as openvm calls them.

use crate::*;
use p3_field::{PrimeCharacteristicRing, TwoAdicField};
use std::{process::Command, ptr};

/// `cudaMemcpyDefault`, with which the runtime tells the direction from the addresses.
const ANY_DIRECTION: i32 = 4;
/// More than either table of twiddle factors needs.
const TABLE_BYTES: usize = 1 << 16;

// These come from the CUDA runtime that the build links.
extern "C" {
    fn cudaMalloc(address: *mut *mut c_void, bytes: usize) -> i32;
    fn cudaMemcpy(to: *mut c_void, from: *const c_void, bytes: usize, kind: i32) -> i32;
}

#[track_caller]
fn check(status: i32) {
    assert_eq!(status, 0);
}

fn allocate(bytes: usize) -> *mut c_void {
    let mut address = ptr::null_mut();
    // SAFETY: the call writes only `address`.
    check(unsafe { cudaMalloc(&mut address, bytes) });
    address
}

/// One file's kernel reads the `__constant__` tables that another file defines and fills, so this
/// is right only if their device code was linked.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_ntt_evaluates_a_polynomial_at_the_roots_of_unity() {
    const BITS: u32 = 8;
    const LEN: u32 = 1 << BITS;
    let coefficients = Vec::from_iter((0..LEN).map(|i| F::from_u32(i * i + 1)));
    let mut values = vec![F::ZERO; LEN as usize];
    let bytes = size_of_val(&values[..]);
    let data = allocate(bytes);
    let table = allocate(TABLE_BYTES);
    let stream = ptr::null_mut();
    // SAFETY: the buffers have these sizes, and all work is on one stream.
    unsafe {
        check(_generate_all_twiddles(table, false, stream));
        check(_generate_partial_twiddles(table, false, stream));
        check(cudaMemcpy(
            data,
            coefficients.as_ptr().cast(),
            bytes,
            ANY_DIRECTION,
        ));
        check(_bit_rev(data, data, BITS, LEN, 1, stream));
        check(_ct_mixed_radix_narrow(
            data, BITS, BITS, 0, BITS, LEN, 1, false, stream,
        ));
        check(cudaMemcpy(
            values.as_mut_ptr().cast(),
            data,
            bytes,
            ANY_DIRECTION,
        ));
    }

    let roots = F::two_adic_generator(BITS as usize).powers();
    for (root, value) in roots.zip(values) {
        let terms = coefficients.iter().zip(root.powers());
        assert_eq!(value, terms.map(|(&factor, power)| factor * power).sum());
    }
}

#[test]
fn cudarc_is_not_a_dependency() {
    let mut cargo = Command::new(env!("CARGO"));
    let tree = cargo.args(["tree", "-p", "openvm"]).output().unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    assert!(
        tree.contains("ptx-runtime") && !tree.contains("cudarc"),
        "{tree}"
    );
}
