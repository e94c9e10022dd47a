//! Compiles the corpus, and the small kernels that the benchmarks time.

use ptx_build::Build;

fn main() {
    let dir = sources::dir();
    let mut builds = Vec::new();
    for module in sources::MODULES {
        let mut build = Build::new();
        build
            .file(dir.join(format!("{module}.cu")))
            .archs(["90"])
            .split(true)
            .cpu(true);
        for flag in sources::FLAGS {
            build.flag(flag);
        }
        builds.push(build);
    }
    builds.push(Build::new().dir("kernels").archs(["90"]).cpu(true).clone());
    ptx_build::compile_all(&builds);
}
