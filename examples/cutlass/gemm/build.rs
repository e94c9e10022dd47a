//! Compiles the product with CUTLASS's headers, and links its host code.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .cutlass("4.2")
        .flag("--expt-relaxed-constexpr")
        .archs(["80", "90"])
        .launchers(true)
        .compile();
}
