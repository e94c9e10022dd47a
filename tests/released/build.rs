//! Builds the kernels as a user of release 0.1.0 would. It is never edited: see src/lib.rs.

#![allow(warnings, future_incompatible, clippy::all)]

#[macro_use]
#[path = "src/shared.rs"]
mod shared;
#[path = "build/api.rs"]
mod api;

use ptx_build::Build;

fn main() {
    Build::new()
        .files(["kernels/ops.cu", "kernels/text.cl"])
        .archs(["80-real"])
        .instantiate("ns::sum<int, -1>")
        .compile();
    Build::new()
        .file("kernels/portable.cu")
        .archs(["80-real"])
        .cpu(true)
        .compile();
}
