fn main() {
    ptx_build::Build::new().dir("kernels").compile();
}
