//! Bundles that are made on one system and used on the other.

use crate::*;
use std::env;

const ARGUMENTS: &str = "dir=kernels include=en-têtes archs=80 prebuilt=prebuilt";
const NO_TOOLKIT: (&str, &str) = ("NVCC", "no-such-nvcc");

fn package() -> Project {
    let source = "#include <stdint.h>\n#include \"../common/Gain.h\"\n#include \"offset.h\"\n\
        extern \"C\" __global__ void k(int64_t* x) { *x = *x * GAIN + OFFSET; }\n";
    project(&[
        ("kernels/k.cu", source),
        ("common/Gain.h", "#define GAIN 3\n"),
        ("en-têtes/offset.h", "#define OFFSET 4\n"),
    ])
}

fn build_on_linux(project: &Project, arguments: &str, variables: &[(&str, &str)]) -> Ran {
    let script = env::var("LINUX_SCRIPT").unwrap();
    let settings = variables
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let mut words = Vec::from(["env", "-u", "CUDA_PATH", "PTX_CACHE_DIR=off"].map(String::from));
    words.push(format!("OUT_DIR={}", linux::path(project.path("../out"))));
    words.extend(["TARGET", "HOST"].map(|name| format!("{name}=x86_64-unknown-linux-gnu")));
    words.extend(settings.chain([script]));
    words.extend(arguments.split(' ').map(String::from));
    linux::run(&project.path(""), &words).into()
}

/// Asserts that the bundle alone gives the last build's module, until a header is edited.
fn assert_serves(project: &Project, build: impl Fn() -> Ran) {
    let vendored = project.module();
    // Wine does not show the dangling links that a build on Linux leaves.
    let remove = ["rm", "-r", "../out"].map(String::from);
    Ran::from(linux::run(&project.path(""), &remove)).succeeds(&[]);
    build().succeeds(&[]);
    assert!(project.module() == vendored);
    project.edit("en-têtes/offset.h", "4", "5");
    build().fails(&["en-têtes/offset.h changed"]);
}

#[test]
fn a_bundle_from_windows_serves_on_linux() {
    let project = package();
    project.vendor(ARGUMENTS, &[]);
    let index = fs::read_to_string(project.path("prebuilt/bundle.json")).unwrap();
    assert!(!index.contains("C:") && !index.contains('\\'), "{index}");
    assert_serves(&project, || {
        build_on_linux(&project, ARGUMENTS, &[NO_TOOLKIT])
    });
}

#[test]
fn a_bundle_from_linux_serves_on_windows() {
    let project = package();
    let request = [
        ("PTX_VENDOR", "write package"),
        ("CARGO_PKG_NAME", "package"),
    ];
    build_on_linux(&project, ARGUMENTS, &request).succeeds(&[]);
    let built = project.path("../out/ptx");
    ptx_build::tooling::write_bundles(&built, &project.path(""), Default::default()).unwrap();
    // Git does this on checkout.
    project.edit("kernels/k.cu", "\n", "\r\n");
    assert_serves(&project, || project.build_with(ARGUMENTS, &[NO_TOOLKIT]));
}

/// The declaration says `&mut [i32]`, and with Linux's `long` the kernel would write past it.
#[test]
fn the_cpu_gets_no_code_with_other_sizes_than_the_declarations_were_checked_for() {
    let source = "extern \"C\" __global__ void k(long* x) { x[threadIdx.x] = 1; }\n";
    let project = project(&[("k.cu", source)]);
    let arguments = "file=k.cu archs=80 cpu prebuilt=prebuilt";
    // A bundle has no code for the CPU, so Clang need not be downloaded.
    project.vendor(arguments, &[("PTX_FETCH_TOOLKIT", "")]);

    let warning = "k.cu gets no code for the CPU, because its code for the GPU was compiled on \
                   Windows";
    let from_bundle = build_on_linux(&project, arguments, &[NO_TOOLKIT]).succeeds(&[warning]);
    assert!(!from_bundle.contains("rustc-link-search"), "{from_bundle}");

    let remedy = ("NVCC_CCBIN", "g++");
    let compiled = build_on_linux(&project, arguments, &[remedy]);
    let compiled = compiled.succeeds(&["from another operating system", "rustc-link-search"]);
    assert!(!compiled.contains(warning), "{compiled}");
}
