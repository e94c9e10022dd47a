//! Times builds of the corpus beside bindgen_cuda and cudaforge, in one run on Linux.
//!
//! Name `one`, `six` or `check` to run only those parts. The package `chart` reads the table that
//! the first prints.

mod project;

use project::{Project, Rebuilds};
use ptx_toolkit::{Env, Tool};
use sources::{FLAGS, MODULES};
use std::path::Path;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The kernels in all modules of the corpus.
const KERNEL_COUNT: u32 = 755;

const PARTS: [&str; 3] = ["one", "six", "check"];

fn main() {
    let parts: Vec<_> = std::env::args().skip(1).collect();
    if let Some(unknown) = parts.iter().find(|part| !PARTS.contains(&part.as_str())) {
        eprintln!("error: there is no part `{unknown}`; name any of {PARTS:?}, or none for all");
        std::process::exit(2);
    }
    let nvcc = ptx_toolkit::find_tool(Tool::Nvcc, &Env::default(), None)
        .expect("a toolkit; build an example first to fetch one")
        .path;
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| named == part);
    if wanted("one") {
        one_target(&nvcc);
    }
    if wanted("six") {
        six_targets(&nvcc);
    }
    if wanted("check") {
        cargo_check(&nvcc);
    }
}

/// The start of a build script's call, with the corpus's flags and these targets.
fn ours(archs: &str) -> String {
    let [standard, constexpr] = FLAGS;
    format!("ptx_build::Build::new().flag({standard:?}).flag({constexpr:?}).archs([{archs:?}])")
}

fn our_dependency() -> String {
    format!("[build-dependencies]\nptx-build.path = \"{REPOSITORY}/ptx-build\"\n")
}

/// A library that compiles kernels, and the build script that uses it.
struct Contender {
    name: &'static str,
    dependency: String,
    script: String,
}

fn contenders() -> [Contender; 3] {
    let [standard, constexpr] = FLAGS;
    let flags = format!("arg({standard:?}).arg({constexpr:?})");
    [
        Contender {
            name: "ptx-build",
            dependency: our_dependency(),
            script: format!("{}.dir(\"kernels\").compile()", ours("compute_90")),
        },
        Contender {
            name: "bindgen_cuda",
            dependency: "[build-dependencies]\nbindgen_cuda = \"=0.1.6\"".into(),
            script: format!(
                r#"bindgen_cuda::Builder::default()
                    .kernel_paths_glob("kernels/*.cu")
                    .include_paths_glob("kernels/*.cuh")
                    .{flags}.build_ptx().unwrap()"#
            ),
        },
        Contender {
            name: "cudaforge",
            dependency: "[build-dependencies]\ncudaforge = \"=0.1.6\"".into(),
            script: format!(
                r#"cudaforge::KernelBuilder::new()
                    .source_dir("kernels")
                    .{flags}.build_ptx().unwrap()"#
            ),
        },
    ]
}

/// Times PTX for one target, which is how candle builds these files.
fn one_target(nvcc: &Path) {
    println!("| PTX for 90 | its dependencies | cold | after `cargo clean -p` | after a comment |");
    println!("|---|---|---|---|---|");
    for contender in contenders() {
        let project = Project::new(nvcc, &contender.dependency);
        // The script is still empty, so this times the library's own build.
        let dependencies = project.cargo(&["build"]);
        project.set_script(&contender.script);
        let cold = project.script(&["build"]).seconds;
        let Rebuilds {
            after_clean,
            after_comment,
        } = project.rebuilds();
        println!(
            "| {} | {dependencies:.2} s | {cold:.1} s | {after_clean:.2} s | \
             {after_comment:.2} s |",
            contender.name
        );
    }
}

/// Times rebuilds for six targets. The package `cold` times their first build.
fn six_targets(nvcc: &Path) {
    let project = Project::new(nvcc, &our_dependency());
    project.cargo(&["build"]);

    let build = ours("75-real,80-real,86-real,89-real,90-real,120");
    project.set_script(&format!("{build}.dir(\"kernels\").compile()"));
    let cold = project.script(&["build"]);
    let release = project.script(&["build", "--release"]).seconds;
    let Rebuilds {
        after_clean,
        after_comment,
    } = project.rebuilds();

    println!(
        "\nptx-build: {after_clean:.2} s after `cargo clean -p`, \
         {release:.2} s in another profile, {after_comment:.2} s after a comment"
    );
    println!(
        "ptx-build: the script's own memory peaks at {:.0} MB",
        cold.megabytes
    );
}

/// Times what binding every kernel adds to `cargo check`, for more and more copies of the corpus.
fn cargo_check(nvcc: &Path) {
    let runtime = format!(
        "[dependencies]\n\
         ptx-runtime.path = \"{REPOSITORY}/ptx-runtime\"\n\
         ptx-runtime.features = [\"half\", \"float8\", \"cuda-12000\"]\n"
    );
    let project = Project::new(nvcc, &(runtime + &our_dependency()));
    println!("\n| Kernels bound with `pub mod` | added to `cargo check` | for each |");
    println!("|---|---|---|");
    for copies in [1, 3, 10] {
        let build = ours("compute_90");
        let mut builds = String::new();
        let mut declarations = String::new();
        for copy in 0..copies {
            for module in MODULES {
                let name = format!("{module}{copy}");
                builds += &format!("&*{build}.file(\"kernels/{module}.cu\").name({name:?}),");
                declarations += &format!("pub mod {name};");
            }
        }
        project.set_script(&format!("ptx_build::compile_all([{builds}])"));

        let without = fastest_check(&project, "");
        let bound = format!("ptx_runtime::embed!(); ptx_runtime::kernel! {{ {declarations} }}");
        let added = fastest_check(&project, &bound) - without;
        let kernels = KERNEL_COUNT * copies;
        let milliseconds_each = added * 1e3 / f64::from(kernels);
        println!("| {kernels} | {added:.2} s | {milliseconds_each:.2} ms |");
    }
}

/// The best of three runs, which leaves out the one that also compiles the kernels.
fn fastest_check(project: &Project, library: &str) -> f64 {
    let mut fastest = f64::INFINITY;
    for _ in 0..3 {
        // Writing the file again makes Cargo check it again.
        project.write("src/lib.rs", library);
        fastest = fastest.min(project.cargo(&["check"]));
    }
    fastest
}
