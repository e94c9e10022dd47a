//! Compiles the kernel with CuTe's headers, unless `cargo ptx vendor` has written a bundle.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .cutlass("4.2")
        .flag("--expt-relaxed-constexpr")
        .instantiate("transpose<Tile>")
        .archs(["90a"])
        .min_arch("90a")
        .prebuilt("prebuilt")
        .compile();
}
