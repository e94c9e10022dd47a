//! The CUDA back end.

pub(crate) mod signatures;
