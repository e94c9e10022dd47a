//! The code of the README and the docs, in packages that depend on the checkout by path.

use crate::*;
use ptx_tests::project::stand_in_driver;
use std::collections::BTreeMap;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn it_builds_by_path_rests_and_notices_edits() {
    let _turn = turn();
    let project = quick_start();
    project.write("kernels/extra.cu", "#include \"../headers/n.h\"\n");
    project.write("headers/n.h", "");
    cargo(&project, "build").succeeds(&[]);
    keep_for_gpu("quick");

    // The program links to no CUDA library, so it starts on a machine that has none.
    let mut readelf = Command::new("readelf");
    readelf.arg("-d").arg(target_dir().join("debug/quick"));
    let libraries = Ran::of(&mut readelf).succeeds(&["libc.so"]);
    assert!(!libraries.contains("cuda"));

    // Nothing is rebuilt until an input changes, even one outside the kernels' directory.
    assert!(!cargo(&project, "build").succeeds(&[]).contains("Compiling"));
    project.write("headers/n.h", "#error edited\n");
    let output = cargo(&project, "build").fails(&["n.h:1"]);
    assert_eq!(output.matches("error: #error edited").count(), 1);
    project.write("headers/n.h", "");

    // A wrong declaration gets the very error that the README shows.
    project.edit("src/main.rs", "n: u32", "n: usize");
    let readme = fs::read_to_string(CHECKOUT.join("README.md")).unwrap();
    let shown = readme
        .split("```")
        .find(|block| block.contains("error[E0080]"))
        .unwrap();
    let shown_lines: Vec<_> = shown.lines().skip(1).map(str::trim).collect();
    cargo(&project, "check").fails(&shown_lines);

    fs::remove_file(project.path("build.rs")).unwrap();
    cargo(&project, "check").fails(&[
        "this package's build script compiled no kernels; add `ptx-build`",
        "pub fn saxpy",
        "^^^^^\n",
    ]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn it_builds_beside_any_choice_of_cudarc_from_12_on() {
    let _turn = turn();
    let project = quick_start();
    let driver = stand_in_driver(&["CARDS=90"]);
    // The package leaves the runtime's features alone, and chooses cudarc's for itself.
    let own_cudarc = "[] }\n\
        cudarc = { version = \"0.19\", default-features = false, \
        features = [\"cuda-13000\", \"dynamic-linking\"] }";
    project.edit("Cargo.toml", "[\"cuda-12000\"] }", own_cudarc);
    let main = r#"
        ptx_runtime::embed!();
        fn main() {
            let context = ptx_runtime::context(0).unwrap();
            println!("{:?}", ptx_runtime::modules!()[0].preload(&context));
        }"#;
    project.write("src/main.rs", main);
    let mut run = in_package(env!("CARGO"), &project, "run");
    run.env("LIBRARY_PATH", driver.path())
        .env("LD_LIBRARY_PATH", driver.path());
    Ran::of(&mut run).succeeds(&["driver: load", "Ok(())"]);

    project.edit(
        "Cargo.toml",
        "\"cuda-13000\", \"dynamic-linking\"",
        "\"cuda-11080\"",
    );
    let output = cargo(&project, "check").fails(&["needs cudarc's API level 12.0 or later"]);
    // The other error is that this level has no `CUtensorMap`.
    assert_eq!(output.matches("error[").count(), 2);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_code_of_the_docs_compiles() {
    let _turn = turn();
    let project = package("pages", MANY_FEATURES, &[]);

    // Listings that name the same file are joined. The tutorial has a test of its own.
    let mut files = BTreeMap::<String, String>::new();
    for page in ptx_tests::files_below(&CHECKOUT.join("docs")) {
        if page.ends_with(TUTORIAL) {
            continue;
        }
        for listing in listings_in(page) {
            *files.entry(listing.name).or_default() += &listing.code;
        }
    }

    let mut library =
        String::from("#![deny(warnings)]\n#![allow(dead_code)]\nptx_runtime::embed!();\n");
    for name in files.keys() {
        if let Some(file) = name.strip_prefix("src/")
            && let Some(module) = file.strip_suffix(".rs")
        {
            library += &format!("pub mod {module};\n");
        }
    }
    project.write("src/lib.rs", library);
    for (name, code) in &files {
        project.write(name, code);
    }
    assert!(files.len() > 6);
    cargo(&project, "check").succeeds(&[]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn two_crates_with_one_kernel_name_link_and_the_checker_finds_an_overrun() {
    let build_script = r#"fn main() {
        ptx_build::Build::new().dir("kernels").archs(["80"]).cpu(true).compile();
    }"#;
    let build = ("build.rs", build_script);
    let kernel = |value| {
        format!(
            r#"__device__ int value() {{ return {value}; }}
            extern "C" __global__ void put(int* out) {{
                out[threadIdx.x] = value();
            }}"#
        )
    };
    let declaration = "ptx_runtime::embed!(); ptx_runtime::kernel! { pub mod put; }";
    // With an argument, the second launch has one thread more than its slice has elements.
    let main = r#"fn main() {
        use ptx_runtime::{Cpu, Launch};
        let cpu = Cpu::new();
        let mut out = vec![0; 2];
        let threads = std::env::args().count() as u32;
        unsafe {
            put::put(&cpu, Launch::new(1, 1), &mut out).unwrap();
            other::put::put(&cpu, Launch::new(1, threads), &mut out[1..]).unwrap();
        }
        println!("{out:?}");
    }"#;
    let _turn = turn();
    let other = package(
        "other",
        "",
        &[
            build,
            ("kernels/put.cu", &kernel(2)),
            ("src/lib.rs", declaration),
        ],
    );
    let project = package(
        "both",
        "\"cpu\", \"cuda-12000\"",
        &[
            build,
            ("kernels/put.cu", &kernel(1)),
            ("src/main.rs", &format!("{declaration}{main}")),
        ],
    );
    project.edit(
        "Cargo.toml",
        "[dependencies]",
        &format!("[dependencies]\nother.path = {:?}", other.path("")),
    );
    cargo(&project, "run").succeeds(&["[1, 2]"]);
    // A finding panics.
    let overrun = cargo(&project, "run -- overrun");
    assert!(!overrun.success);
    for piece in ["panicked", "on `out[1]`", "kernels/put.cu:3"] {
        assert!(overrun.output.contains(piece), "{}", overrun.output);
    }
}
