//! Compiles the one instance of the template that the program launches.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .archs(["80", "90"])
        .instantiate("reduce::weighted_sum<int, 256>")
        .cpu(true)
        .compile();
}
