//! Embeds the OpenCL kernel with its headers, which needs no CUDA toolkit.

fn main() {
    ptx_build::Build::new().dir("kernels").compile();
}
