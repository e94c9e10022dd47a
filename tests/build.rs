//! Compiles the test kernels, with one module for each kind of input and of missing code.

use ptx_build::{Build, CpuOptions, compile_all};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

fn main() {
    // The tests run build scripts of their own, which need to be told the target.
    println!("cargo::rustc-env=TARGET={}", env::var("TARGET").unwrap());

    let linked = ["kernels/special/caller.cu", "kernels/special/callee.cu"];
    // These tests are of the code and the workers that a release build has.
    let unchecked = CpuOptions::new().sanitize(false);
    let output = compile_all([
        Build::new()
            .dir("kernels/main")
            .archs(["80", "90"])
            .instantiate("reduce::sum<uint8_t>"),
        Build::new()
            .dir("kernels/both")
            .tunable(true)
            .archs(["90"])
            .cpu(true)
            .cpu_options(unchecked.clone().gpu_only("only_on_the_gpu")),
        &shapes(),
        special("templates.cu", "90-real")
            .instantiate("paged<float, cache::Kv::{Auto, Fp8}, {-1, 64}, true>")
            .instantiate("paged<float, cache::Kv::{Auto, Fp8}, {-1, 64}>")
            .instantiate("tiled<Tile<{8, 64}, {16, 32}>, {Full, Causal}>")
            .cpu(true)
            .cpu_options(unchecked),
        special("heavy.cu", "90-real").split(true).ptx_text(true),
        special("fill.cu", "compute_75").name("only_old_ptx"),
        special("fill.cu", "80-real").name("only_ampere"),
        special("fill.cu", "80").name("no_code").min_arch("90"),
        &special("from_the_future.ptx", "compute_80"),
        &special("broken.ptx", "compute_80"),
        Build::new()
            .files(linked)
            .name("linked")
            .relocatable(true)
            .archs(["90"]),
        Build::new()
            .files(linked)
            .name("optimised")
            .relocatable(true)
            .link_time_optimization(true)
            .archs(["90"]),
        special("fill.cu", "90-real").name("origin"),
    ]);

    let origin = output.modules().last().unwrap();
    embed_precompiled(&origin.fatbin().unwrap());
}

/// The mirrors of its structs have the target's `char`, so a cross build must give it that too.
fn shapes() -> Build {
    let mut build = special("shapes.cu", "90");
    build.also_arch("100");
    let processor = env::var("CARGO_CFG_TARGET_ARCH").unwrap();
    if processor != env::consts::ARCH {
        build.host_compiler(format!("{processor}-linux-gnu-g++"));
    }
    build
}

fn special(file: &str, archs: &str) -> Build {
    let mut build = Build::new();
    build.file(format!("kernels/special/{file}")).archs([archs]);
    build
}

/// Built binaries are not committed, so the precompiled inputs are made from a fresh fatbin.
fn embed_precompiled(origin: &Path) {
    let fatbin = fs::read(origin).unwrap();
    let images = ptx_manifest::readers::fatbin::read(&fatbin).unwrap().images;
    let cubin = images[0].unpack().unwrap().unwrap();

    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let fatbin_path = out_dir.join("ready_fatbin.fatbin");
    let cubin_path = out_dir.join("ready_cubin.cubin");
    fs::write(&fatbin_path, &fatbin).unwrap();
    fs::write(&cubin_path, cubin).unwrap();
    Build::new()
        .files([fatbin_path, cubin_path])
        .archs(["90"])
        .compile();
}
