use crate::*;
use ptx_tests::project::stand_in_driver;

#[test]
fn it_builds_by_path_rests_and_notices_edits() {
    let (_turn, project) = (turn(), quick_start());
    project.write("kernels/extra.cu", "#include \"../headers/n.h\"\n");
    project.write("headers/n.h", "");
    cargo(&project, "build").succeeds(&[]);
    keep_for_gpu("quick");
    let libraries = Ran::of(
        Command::new("readelf")
            .arg("-d")
            .arg(target_dir().join("debug/quick")),
    )
    .succeeds(&["libc.so"]);
    assert!(!libraries.contains("cuda"));
    assert!(!cargo(&project, "build").succeeds(&[]).contains("Compiling"));
    project.write("headers/n.h", "#error edited\n");
    assert_eq!(
        cargo(&project, "build")
            .fails(&["n.h:1"])
            .matches("error: #error edited")
            .count(),
        1
    );
    project.write("headers/n.h", "");

    project.edit("src/main.rs", "n: u32", "n: usize");
    let readme = fs::read_to_string(CHECKOUT.join("README.md")).unwrap();
    let shown = readme
        .split("```")
        .find(|block| block.contains("error[E0080]"))
        .unwrap();
    cargo(&project, "check").fails(&Vec::from_iter(shown.lines().skip(1).map(str::trim)));
    fs::remove_file(project.path("build.rs")).unwrap();
    cargo(&project, "check").fails(&[
        "this package's build script compiled no kernels; add `ptx-build`",
        "pub unsafe fn saxpy",
        "^^^^^\n",
    ]);
}

#[test]
fn it_builds_beside_any_choice_of_cudarc_from_12_on() {
    let (_turn, project, driver) = (turn(), quick_start(), stand_in_driver(&["CARDS=90"]));
    project.edit("Cargo.toml",
        "[\"cuda-12000\"] }",
        "[] }\ncudarc = { version = \"0.19\", default-features = false, features = [\"cuda-13000\", \"dynamic-linking\"] }",
    );
    project.write("src/main.rs", "ptx_runtime::embed!(); fn main() { let context = ptx_runtime::context(0).unwrap(); println!(\"{:?}\", ptx_runtime::modules!()[0].preload(&context)); }");
    let run = || {
        Ran::of(
            in_package(env!("CARGO"), &project, "run")
                .env("LIBRARY_PATH", driver.path())
                .env("LD_LIBRARY_PATH", driver.path()),
        )
    };
    run().succeeds(&["driver: load", "Ok(())"]);
    project.edit(
        "Cargo.toml",
        "\"cuda-13000\", \"dynamic-linking\"",
        "\"cuda-11080\"",
    );
    assert_eq!(
        cargo(&project, "check")
            .fails(&["needs cudarc's API level 12.0 or later"])
            .matches("error[")
            .count(),
        1
    );
}

#[test]
fn the_code_of_the_docs_compiles() {
    let (_turn, project) = (turn(), package("pages", MANY_FEATURES, &[]));
    let pages = ptx_tests::files_below(&CHECKOUT.join("docs"));
    let mut files = std::collections::BTreeMap::<_, String>::new();
    for (name, code) in pages
        .iter()
        .flat_map(|page| files_in(page.to_str().unwrap()))
    {
        *files.entry(name).or_default() += &code;
    }
    let modules = files.keys().filter_map(|name| {
        Some(format!(
            "pub mod {};\n",
            name.strip_prefix("src/")?.strip_suffix(".rs")?
        ))
    });
    project.write(
        "src/lib.rs",
        format!(
            "#![deny(warnings)]\n#![allow(dead_code)]\nptx_runtime::embed!();\n{}",
            String::from_iter(modules)
        ),
    );
    files
        .iter()
        .for_each(|(name, code)| project.write(name, code));
    assert!(files.len() > 6);
    cargo(&project, "check").succeeds(&[]);
}

#[test]
fn two_crates_with_one_kernel_name_link_and_the_sanitizer_finds_an_overrun() {
    let build = (
        "build.rs",
        "fn main() { ptx_build::Build::new().dir(\"kernels\").archs([\"80\"]).cpu(true).compile(); }",
    );
    let kernel = |value| {
        format!(
            "__device__ int value() {{ return {value}; }}\nextern \"C\" __global__ void put(int* out) {{\n out[threadIdx.x] = value(); }}"
        )
    };
    let declaration = "ptx_runtime::embed!(); ptx_runtime::kernel! { pub mod put; }";
    let main = "fn main() { let (cpu, mut out) = (ptx_runtime::Cpu::new(), vec![0; 2]); let threads = std::env::args().count() as u32;
        unsafe { put::put(&cpu, ptx_runtime::Launch::new(1, 1), &mut out).unwrap();
        other::put::put(&cpu, ptx_runtime::Launch::new(1, threads), &mut out[1..]).unwrap(); } println!(\"{out:?}\"); }";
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
        &format!(
            "[profile.dev.package.both]\ndebug = 1\n[dependencies]\nother.path = {:?}",
            other.path("")
        ),
    );
    cargo(&project, "run").succeeds(&["[1, 2]"]);
    let sanitized = |arguments| {
        Ran::of(
            in_package(env!("CARGO"), &project, arguments)
                .env("PTX_CPU_SANITIZE", "1")
                .env("ASAN_OPTIONS", "detect_leaks=0"),
        )
    };
    sanitized("run").succeeds(&["[1, 2]"]);
    sanitized("run -- overrun").fails(&["heap-buffer-overflow", "kernels/put.cu:3"]);
}
