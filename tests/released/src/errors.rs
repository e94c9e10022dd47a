//! The errors of `ptx-runtime`, with the type of every field.

use crate::shared::Auto;
use ptx_runtime::{Arch, Device, Error, Limit, Target, Version, cudarc::driver::DriverError};
use std::fmt::{Debug, Display};

/// Takes each variant apart, and gives each field to a binding of its type.
macro_rules! variants {
    ($($variant:ident { $($field:ident: $ty:ty),* })*) => {
        fn fields(error: Error) {
            match error {
                $(Error::$variant { $($field,)* .. } => {
                    $(let _: std::marker::PhantomData<$ty> = type_of($field);)*
                })*
                _ => {}
            }
        }
    };
}

fn type_of<T>(_: T) -> std::marker::PhantomData<T> {
    std::marker::PhantomData
}

variants! {
    NoDriver {}
    StubDriver {}
    DriverTooOld { needed_by: String, needed: Version, installed: Version }
    MissingSymbol { symbol: &'static str }
    NoDevice { ordinal: usize, count: usize }
    NoImage { name: String, device: &'static Device, embedded: Vec<Target> }
    UnsupportedDevice { name: String, device: &'static Device, archs: Vec<Arch> }
    PtxTooNew { module: String, device: &'static Device, needed: Option<Version> }
    Compile { module: String, log: String }
    CheckOnly { name: String }
    NoSuchKernel { owner: String, asked: String, available: Vec<String> }
    LimitExceeded { kernel: String, limit: Limit, asked: u64, allowed: u64 }
    InvalidUse { name: String, reason: String }
    WrongDevice { argument: usize, buffer: usize, stream: usize }
    NoCpuCode { name: String }
    KernelFailed { kernel: String, block: [u32; 3], thread: [u32; 3], reason: String }
    InvalidImage { kind: &'static str, reason: String }
    WrongSignature { kernel: String, reason: String }
    ToolNotFound { reason: String }
    Fault { code: u32, description: String }
    Driver { action: String, code: u32, description: String }
}

fn traits() {
    implements!(Error: Auto + Clone + std::error::Error + From<DriverError> + 'static);
    implements!(Limit: Auto + Copy + Debug + Display + Eq);
    let _: [Limit; 6] = [
        Limit::Grid('x'),
        Limit::Block('y'),
        Limit::ThreadsPerBlock,
        Limit::SharedMemory,
        Limit::ClusterSize,
        Limit::CooperativeBlocks,
    ];
}
