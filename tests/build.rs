use ptx_build::{Build, compile_all};
use std::{fs, path::PathBuf};

fn special(file: &str, archs: &str) -> Build {
    Build::new()
        .file(format!("kernels/special/{file}"))
        .archs([archs])
        .clone()
}

fn main() {
    println!(
        "cargo::rustc-env=TARGET={}",
        std::env::var("TARGET").unwrap()
    );
    let linked = ["kernels/special/caller.cu", "kernels/special/callee.cu"];
    let output = compile_all([
        Build::new()
            .dir("kernels/main")
            .archs(["80", "90"])
            .instantiate("reduce::sum<uint8_t>"),
        Build::new().dir("kernels/both").archs(["90"]).cpu(true),
        special("shapes.cu", "90").also_arch("100"),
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

    // Built binaries are not committed, so the ready inputs come from the last module.
    let fatbin = fs::read(output.modules().last().unwrap().fatbin().unwrap()).unwrap();
    let images = ptx_manifest::readers::fatbin::read(&fatbin).unwrap().images;
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    let (packed, bare) = (
        out_dir.join("ready_fatbin.fatbin"),
        out_dir.join("ready_cubin.cubin"),
    );
    fs::write(&packed, &fatbin).unwrap();
    fs::write(&bare, images[0].unpack().unwrap().unwrap()).unwrap();
    Build::new().files([packed, bare]).archs(["90"]).compile();
}
