//! Compiles the kernels, with a further target for the 8-bit floats that 80 lacks.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .archs(["80", "90"])
        .also_arch("89")
        .cpu(true)
        .compile();
}
