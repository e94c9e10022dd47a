//! The ways in which kernels reach their users: packaged, vendored, from Git, or only checked.

use crate::*;

const LIBRARIES: [&str; 5] = [
    "ptx-manifest",
    "ptx-toolkit",
    "ptx-build",
    "ptx-macros",
    "ptx-runtime",
];

/// A PATH with Rust and a linker, and with no C++ compiler, nvcc or pip.
pub(crate) fn bare_path(project: &Project) -> PathBuf {
    let dir = project.path("../bin");
    fs::create_dir(&dir).unwrap();
    for tool in ["cc", "ld", "as", "ar", "rustc", "rustdoc"] {
        let real = ptx_toolkit::find_on_path(tool.as_ref()).unwrap();
        std::os::unix::fs::symlink(real, dir.join(tool)).unwrap();
    }
    dir
}

const OUR_VERSION: &str = "0.2.0";

/// Unpacks what `cargo package` wrote for this crate, beside the project's package.
fn unpack(project: &Project, name: &str, version: &str) {
    let archive = target_dir().join(format!("package/{name}-{version}.crate"));
    let mut tar = Command::new("tar");
    // `-m` dates the files now, or Cargo would take an earlier run's build of them as fresh.
    tar.arg("-xmf")
        .arg(archive)
        .current_dir(project.path("../"));
    Ran::of(&mut tar).succeeds(&[]);
}

/// A Cargo.toml up to the heading of its dependencies.
fn manifest_head(name: &str) -> String {
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[dependencies]\n"
    )
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_vendored_library_serves_users_who_have_no_toolkit() {
    let _turn = turn();
    let project = quick_start();
    install_our_packaged_crates(&project);
    vendor_and_package_a_library(&project);
    use_the_library_without_a_toolkit(&project);
}

/// Makes our own crates available as a registry would have them, and installs the command.
fn install_our_packaged_crates(project: &Project) {
    let crates = [&LIBRARIES[..], &["cargo-ptx"]].concat();
    let arguments = format!(
        "package --no-verify --allow-dirty -p {} --manifest-path {}/Cargo.toml",
        crates.join(" -p "),
        CHECKOUT.display()
    );
    cargo(project, &arguments).succeeds(&[]);
    for name in crates {
        unpack(project, name, OUR_VERSION);
    }

    let mut config = String::from("[patch.crates-io]\n");
    for name in LIBRARIES {
        config += &format!("{name}.path = \"{name}-{OUR_VERSION}\"\n");
    }
    project.write("../.cargo/config.toml", config);
    cargo(
        project,
        &format!("install --debug --path ../cargo-ptx-{OUR_VERSION} --root ../installed"),
    )
    .succeeds(&[]);
}

/// Turns the quick start into a library with a bundle, and unpacks its package.
fn vendor_and_package_a_library(project: &Project) {
    let installed = project.path("../installed/bin/cargo-ptx");
    let cargo_ptx = |arguments| Ran::of(&mut in_package(&installed, project, arguments));

    let dependencies = "ptx-runtime = \"0.2\"\n[build-dependencies]\nptx-build = \"0.2\"\n";
    project.write("Cargo.toml", manifest_head("library") + dependencies);
    fs::remove_file(project.path("src/main.rs")).unwrap();
    let library = "ptx_runtime::embed!();
        ptx_runtime::kernel! {
            #[unsafe(contract(threads = n, requires(x.len() == n)))]
            pub fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32 = y.len());
        }";
    project.write("src/lib.rs", library);

    cargo_ptx("ptx vendor").fails(&["add `.prebuilt(\"prebuilt\")`"]);
    project.edit(
        "build.rs",
        ".compile()",
        ".prebuilt(\"prebuilt\").compile()",
    );
    cargo_ptx("ptx vendor --signatures-only").succeeds(&["Wrote 1 module to"]);
    assert_eq!(ptx_tests::files_below(&project.path("prebuilt")).len(), 2);
    cargo_ptx("ptx vendor --check").succeeds(&["matches its sources"]);

    project.edit("kernels/blas.cu", "extern", "// edited\nextern");
    cargo_ptx("ptx vendor --check").fails(&["kernels/blas.cu changed", "Run `cargo ptx vendor`"]);
    cargo_ptx("ptx vendor").succeeds(&[]);

    cargo(project, "package --no-verify --exclude-lockfile").succeeds(&[]);
    unpack(project, "library", "0.1.0");
}

fn use_the_library_without_a_toolkit(project: &Project) {
    let dependencies = "library.path = \"../library-0.1.0\"\n\
        ptx-runtime = { version = \"0.2\", features = [\"cuda-12000\"] }\n";
    project.write(
        "../consumer/Cargo.toml",
        manifest_head("consumer") + dependencies,
    );
    let lock_file = fs::read(project.path("Cargo.lock")).unwrap();
    project.write("../consumer/Cargo.lock", lock_file);
    let program = readme_listing("src/main.rs");
    let main = &program[program.find("fn main").unwrap()..];
    project.write(
        "../consumer/src/main.rs",
        format!("use library::saxpy;\n{main}"),
    );

    let path = bare_path(project);
    let bare_cargo = |arguments, docs_rs| {
        let mut command = in_package(env!("CARGO"), project, arguments);
        command
            .current_dir(project.path("../consumer"))
            .env("PATH", &path)
            .env("NVCC", "no-nvcc")
            .env("PTX_CACHE_DIR", "off")
            .env("DOCS_RS", docs_rs);
        Ran::of(&mut command)
    };
    bare_cargo("build", "").succeeds(&[]);
    keep_for_gpu("consumer");

    bare_cargo("doc --no-deps -p library -p ptx-runtime", "1").succeeds(&["DOCS_RS is set"]);
    let page = fs::read_to_string(target_dir().join("doc/library/fn.saxpy.html")).unwrap();
    assert!(page.contains("kernels/blas.cu:"));

    // The bundle's signatures still check the declarations.
    project.edit("../library-0.1.0/src/lib.rs", "n: u32", "n: i32");
    bare_cargo("build", "").fails(&["`n` does not match `unsigned n`"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn check_mode_keeps_the_api_and_fails_every_launch() {
    let _turn = turn();
    let project = quick_start();
    project.edit("Cargo.toml", "\"cuda-12000\"", "\"cpu\", \"cuda-12000\"");
    // The README's own `main` stays under another name, to show that it still compiles.
    let new_main = r#"fn main() {
            let cpu = ptx_runtime::Cpu::new();
            println!("{:?}", saxpy(&cpu, 0.0, &[], &mut []));
        }
        pub fn unused"#;
    project.edit("src/main.rs", "fn main", new_main);
    let run = |check_only| {
        let mut command = in_package(env!("CARGO"), &project, "run");
        command
            .env("NVCC", "no-nvcc")
            .env("PTX_CHECK_ONLY", check_only);
        Ran::of(&mut command)
    };
    run("1").succeeds(&[
        "PTX_CHECK_ONLY is set",
        "Err(`saxpy` has no code, because its crate was built with PTX_CHECK_ONLY",
    ]);
    run("").fails(&["NVCC is `no-nvcc`"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_git_url_gives_the_quick_start_and_the_command() {
    let _turn = turn();
    let project = quick_start();
    // The working tree gets a repository of its own, so that uncommitted changes count too.
    let repository = project.path("../ptx");
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command
            .arg("--git-dir")
            .arg(repository.join(".git"))
            .args(arguments.split(' '))
            .current_dir(&*CHECKOUT);
        Ran::of(&mut command).succeeds(&[])
    };
    Ran::of(Command::new("git").arg("init").arg(&repository)).succeeds(&[]);
    git("--work-tree . add --all");
    git(
        "--work-tree . -c user.name=test -c user.email=test@example.invalid \
         -c commit.gpgsign=false commit -m test",
    );
    let url = format!("file://{}", repository.display());
    let manifest = readme_listing("Cargo.toml").replace("<this repository>", &url);
    project.write("Cargo.toml", manifest);

    // Cargo will not fetch from Git while it is offline, even from a local path.
    let online = |arguments: &str| {
        Ran::of(in_package(env!("CARGO"), &project, arguments).env_remove("CARGO_NET_OFFLINE"))
    };
    online("build").succeeds(&[]);
    online(&format!(
        "install --debug --locked --git {url} cargo-ptx --root ../installed"
    ))
    .succeeds(&[]);
    let path = format!(
        "{}:{}",
        project.path("../installed/bin").display(),
        std::env::var("PATH").unwrap()
    );
    Ran::of(in_package(env!("CARGO"), &project, "ptx inspect").env("PATH", path))
        .succeeds(&["blas: sm_80, sm_90, compute_90"]);
}
