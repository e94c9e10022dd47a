//! Compiles the launchers, in two calls, whose host code must end up in one archive.

use ptx_build::{Build, compile_all};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if !cfg!(feature = "slow") {
        return;
    }
    compile_all([
        &*Build::new()
            .files(["kernels/ops.cu", "kernels/types.cu"])
            .archs(["80", "90"])
            .instantiate("add<short>")
            .launchers(true),
        Build::new().file("kernels/unlinked.cu").archs(["90"]),
        Build::new()
            .file("kernels/future.cu")
            .archs(["90"])
            .min_arch("100")
            .launchers(true),
    ]);
    Build::new()
        .dir("kernels/linked")
        .name("linked")
        .relocatable(true)
        .archs(["90"])
        .flag("--default-stream=per-thread")
        .launchers(true)
        .compile();
}
