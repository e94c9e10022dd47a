//! Compiles the kernels, with Hopper's own instructions as a further target.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .archs(["80", "90"])
        .also_arch("90a")
        .cpu(true)
        .cpu_options(ptx_build::CpuOptions::new().gpu_only("matmul_hopper"))
        .compile();
}
