//! Compiles the light files of openvm-cuda-backend as docs/migrating.md says for `cc`, and takes
//! their declarations.

use ptx_build::Build;
use sources::engines::{checked_blocks, crate_dir};
use std::{env, fs, path::Path};

/// The light files of the first of its two libraries.
const BACKEND_FILES: [&str; 5] = [
    "batch_ntt_small.cu",
    "device_info.cu",
    "matrix.cu",
    "mle_interpolate.cu",
    "poly.cu",
];

const DECLARATIONS: [&str; 6] = [
    "batch_ntt_small",
    "device_info",
    "matrix",
    "mle_interpolate",
    "ntt",
    "poly",
];

/// This one is defined in `gkr.cu`, which is not light.
const IN_HEAVY_FILE: &str = "fn _bit_rev_frac_ext_build_k2";

fn main() {
    let dir = crate_dir("openvm-cuda-backend", "2.0.1");
    let mut common = Build::new();
    common
        .default_archs(["native"])
        .include(crate_dir("openvm-cuda-common", "2.0.1").join("include"))
        .include(dir.join("cuda/include"))
        .flag("--std=c++17")
        .flag("--expt-relaxed-constexpr")
        .flag("-O3")
        .launchers(true)
        .relocatable(true);

    // Its script calls `cc` twice, and each call links its own device code.
    let mut backend = common.clone();
    backend.files(BACKEND_FILES.map(|file| dir.join("cuda/src").join(file)));
    backend.name("cuda_backend");
    let mut ntt = common.clone();
    ntt.dir(dir.join("cuda/supra")).name("supra_ntt");
    ntt.include(dir.join("cuda/supra/include"));
    ptx_build::compile_all([&backend, &ntt]);

    let blocks = |name| checked_blocks(&dir.join(format!("src/cuda/{name}.rs")), "F, EF");
    let out_dir = env::var_os("OUT_DIR").unwrap();
    let declarations = DECLARATIONS.map(blocks).concat();
    let declarations =
        declarations.replace(IN_HEAVY_FILE, &format!("#[cfg(false)] {IN_HEAVY_FILE}"));
    fs::write(Path::new(&out_dir).join("ffi.rs"), declarations).unwrap();
}
