//! Compiles the kernel for every combination of element type, head size and tile size.

fn main() {
    ptx_build::Build::new()
        .dir("kernels")
        .instantiate("attn<{float, half}, {16, 32}, {8, 16}>")
        .archs(["80"])
        .cpu(true)
        .compile();
}
