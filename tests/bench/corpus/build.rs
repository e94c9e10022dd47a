use ptx_build::Build;

const ON_CPU: [&str; 6] = ["affine", "binary", "fill", "indexing", "ternary", "unary"];

fn main() {
    let dir = sources::dir();
    let corpus = sources::MODULES.map(|module| {
        let mut build = Build::new();
        build
            .file(dir.join(format!("{module}.cu")))
            .archs(["90"])
            .cpu(ON_CPU.contains(&module));
        sources::FLAGS.iter().fold(&mut build, Build::flag).clone()
    });
    ptx_build::compile_all(
        corpus
            .iter()
            .chain([&*Build::new().dir("kernels").archs(["90"]).cpu(true)]),
    );
}
