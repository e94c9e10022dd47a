//! Compiles the kernels for two generations of GPU, and for the CPU.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .archs(["80", "90"])
        .cpu(true)
        .compile();
}
