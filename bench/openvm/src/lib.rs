//! openvm-cuda-backend's own declarations of its launchers. That this crate compiles is their check.

#![allow(dead_code, non_camel_case_types)]

#[cfg(test)]
mod tests;

use std::ffi::c_void;

type F = p3_baby_bear::BabyBear;
type EF = p3_field::extension::BinomialExtensionField<F, 4>;
type cudaStream_t = *mut c_void;

include!(concat!(env!("OUT_DIR"), "/ffi.rs"));
