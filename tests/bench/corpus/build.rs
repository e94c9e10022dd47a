//! Compiles the corpus, and the small kernels that the benchmarks time.

use ptx_build::Build;

fn main() {
    let dir = sources::dir();
    // The corpus takes minutes to compile for the CPU, which a run of the lints need not wait for.
    let is_release = std::env::var("PROFILE").is_ok_and(|profile| profile == "release");
    let mut builds = Vec::new();
    for module in sources::MODULES {
        let mut build = Build::new();
        build
            .file(dir.join(format!("{module}.cu")))
            .archs(["90"])
            .split(true)
            .cpu(is_release);
        for flag in sources::FLAGS {
            build.flag(flag);
        }
        builds.push(build);
    }
    builds.push(Build::new().dir("kernels").archs(["90"]).cpu(true).clone());
    ptx_build::compile_all(&builds);
}
