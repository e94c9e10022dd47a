fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .archs(["80", "90"])
        .also_arch("89")
        .cpu(true)
        .compile();
}
