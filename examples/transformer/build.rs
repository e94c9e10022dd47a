//! Compiles the kernels for every GPU from Ampere on, and for the CPU.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .archs(["80"])
        .cpu(true)
        .compile();
}
