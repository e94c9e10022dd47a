//! Compiles a file that has the same path as one of the first crate's.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "slow") {
        ptx_build::Build::new()
            .dir("kernels")
            .archs(["90"])
            .launchers(true)
            .compile();
    }
}
