//! Crates that use one another's headers, in a workspace and from a registry.

use crate::{command::ptx, shipping::bare_path, *};

const HEADER: &str = "inline __device__ int add(int a, int b) { return (a + b) % 97; }\n";

/// Two libraries with bundles, of which `pipe` includes a header of `field`.
const LIBRARIES: [(&str, &str); 10] = [
    ("field/include/field.h", HEADER),
    (
        "field/kernels/one.cu",
        "#include <field.h>\n__global__ void one(int* x) { *x = add(*x, 1); }\n",
    ),
    (
        "field/build.rs",
        r#"fn main() {
            ptx_build::export_include("include");
            let mut build = ptx_build::Build::new();
            build.dir("kernels").include("include").archs(["80"]).prebuilt("prebuilt").compile();
        }"#,
    ),
    (
        "field/src/lib.rs",
        "ptx_runtime::embed!(); ptx_runtime::kernel! { pub unsafe fn one(x: &mut [i32]); }",
    ),
    (
        "pipe/kernels/two.cu",
        "#include <field.h>\n__global__ void two(int* x) { *x = add(*x, 2); }\n",
    ),
    (
        "pipe/build.rs",
        r#"fn main() {
            let mut build = ptx_build::Build::new();
            build.dir("kernels").include_dep("field").archs(["80"]).prebuilt("prebuilt").compile();
        }"#,
    ),
    (
        "pipe/src/lib.rs",
        "ptx_runtime::embed!(); ptx_runtime::kernel! { pub unsafe fn two(x: &mut [i32]); }",
    ),
    // A member with a build script and no bundle, and its dependency that does not compile.
    ("tool/build.rs", "fn main() {}"),
    ("tool/src/lib.rs", ""),
    ("broken/src/lib.rs", "fn"),
];

/// A workspace of those, and beside it an empty registry called `local`.
fn workspace() -> Project {
    let project = package("unused", "", &LIBRARIES);
    let members = "[workspace]\nresolver = \"3\"\nmembers = [\"field\", \"pipe\", \"tool\"]\n";
    project.write("Cargo.toml", members);
    let ours = "ptx-runtime = { version = \"0.2\", features = [\"cuda-12000\"] }\n\
        [build-dependencies]\nptx-build = \"0.2\"\n";
    let field = "field = { path = \"../field\", version = \"0.1\", registry = \"local\" }\n";
    project.write(
        "field/Cargo.toml",
        manifest("field", "links = \"field\"", ours),
    );
    project.write(
        "pipe/Cargo.toml",
        manifest("pipe", "", &format!("{field}{ours}")),
    );
    project.write(
        "tool/Cargo.toml",
        manifest("tool", "", "broken.path = \"../broken\""),
    );
    project.write("broken/Cargo.toml", manifest("broken", "", ""));

    let index = format!("file://{}", project.path("../index").display());
    let checkout = CHECKOUT.display();
    let config = format!(
        r#"registries.local.index = "{index}"
        source.local = {{ registry = "{index}", replace-with = "unpacked" }}
        source.unpacked.directory = "registry"
        patch.crates-io.ptx-build.path = "{checkout}/ptx-build"
        patch.crates-io.ptx-runtime.path = "{checkout}/ptx-runtime"
        "#
    );
    project.write("../.cargo/config.toml", config);
    fs::create_dir(project.path("../registry")).unwrap();
    project
}

fn manifest(name: &str, keys: &str, dependencies: &str) -> String {
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n{keys}\n\
         [dependencies]\n{dependencies}"
    )
}

fn publish(project: &Project, name: &str, version: &str) {
    let arguments = format!("package --no-verify --exclude-lockfile -p {name}");
    cargo(project, &arguments).succeeds(&[]);
    let mut tar = Command::new("tar");
    tar.arg("-xmf")
        .arg(target_dir().join(format!("package/{name}-{version}.crate")))
        .current_dir(project.path("../registry"));
    Ran::of(&mut tar).succeeds(&[]);
    let checksums = format!("../registry/{name}-{version}/.cargo-checksum.json");
    project.write(&checksums, r#"{"files": {}}"#);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_bundle_that_the_features_leave_unused_is_not_passed_over() {
    let _turn = turn();
    let manifest = manifest("gated", "", "[workspace]");
    let files = [
        ("Cargo.toml", manifest.as_str()),
        ("build.rs", "fn main() {}"),
        ("src/lib.rs", ""),
        ("web/bundle.json", "{}"),
    ];
    let project = Project::new("", &files);
    let check = || Ran::of(&mut ptx(&project, "vendor --workspace --check"));
    check().fails(&["no package of the workspace has a bundle"]);
    let index = include_str!("../../fixtures/bundle-v3/prebuilt/bundle.json");
    project.write("cuda/prebuilt/bundle.json", index);
    check().fails(&["`gated` does not use its bundle", "cuda/prebuilt"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_patch_release_of_headers_keeps_a_bundle_unless_it_changes_code() {
    let _turn = turn();
    let project = workspace();
    let vendor = |flags: &str| Ran::of(&mut ptx(&project, &format!("vendor {flags}")));
    vendor("--workspace --check").fails(&["`field` does not build", "`pipe` does not build"]);
    let report = vendor("--workspace").succeeds(&["field/prebuilt", "pipe/prebuilt"]);
    assert!(!report.contains("could not compile"), "{report}");
    vendor("--workspace --check").succeeds(&["`field`: its bundle", "`pipe`: its bundle"]);
    publish(&project, "field", "0.1.0");
    publish(&project, "pipe", "0.1.0");

    let pipe = "pipe = { version = \"0.1\", registry = \"local\" }\n";
    project.write("../consumer/Cargo.toml", manifest("consumer", "", pipe));
    project.write("../consumer/src/lib.rs", "pub use pipe::two;");
    let path = bare_path(&project);
    let build_consumer = |has_toolkit: bool| {
        // This lock file has none of the registry's crates, so Cargo takes their newest versions.
        let lock_file = fs::read(CHECKOUT.join("Cargo.lock")).unwrap();
        project.write("../consumer/Cargo.lock", lock_file);
        let mut command = in_package(env!("CARGO"), &project, "check");
        command.current_dir(project.path("../consumer"));
        command.env("PTX_CACHE_DIR", project.path("../cache"));
        if !has_toolkit {
            command.env("PATH", &path).env("NVCC", "no-nvcc");
        }
        Ran::of(&mut command)
    };
    let release_field = |old: &str, new: &str, header: String| {
        project.edit("field/Cargo.toml", old, new);
        project.write("field/include/field.h", header);
        vendor("-p field").succeeds(&[]);
        publish(&project, "field", new);
    };
    build_consumer(false).succeeds(&["field v0.1.0"]);

    release_field(
        "0.1.0",
        "0.1.1",
        format!("// Adds in the field.\n\n{HEADER}"),
    );
    build_consumer(false).succeeds(&["field v0.1.1"]);

    release_field("0.1.1", "0.1.2", HEADER.replace("97", "89"));
    build_consumer(false).fails(&["$DEP_FIELD/field.h changed", "must be compiled"]);
    build_consumer(true).succeeds(&[]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn one_line_includes_spparks_published_headers() {
    let _turn = turn();
    let source = "#include <ff/goldilocks.hpp>\n\
        __global__ void square(goldilocks::fr_t* x) { *x *= *x; }\n";
    let script = r#"fn main() {
        ptx_build::Build::new().file("k.cu").include_dep("sppark").archs(["80"]).compile();
    }"#;
    let library = "ptx_runtime::embed!(); ptx_runtime::kernel! { pub mod k; } pub use k::square;";
    let files = [
        ("k.cu", source),
        ("build.rs", script),
        ("src/lib.rs", library),
    ];
    let project = package("with-sppark", "\"cuda-12000\"", &files);
    project.edit(
        "Cargo.toml",
        "[dependencies]",
        "[dependencies]\nsppark = \"=0.1.16\"",
    );
    let mut command = in_package(env!("CARGO"), &project, "check");
    // With `NVCC`, sppark's own script would compile its library, which is of no use here.
    command
        .env_remove("NVCC")
        .env("CUDA_HOME", nvcc().ancestors().nth(2).unwrap())
        .env_remove("CARGO_NET_OFFLINE");
    Ran::of(&mut command).succeeds(&[]);
}
