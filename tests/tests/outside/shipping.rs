use crate::*;

const CRATES: [&str; 6] = [
    "ptx-manifest",
    "ptx-toolkit",
    "ptx-build",
    "ptx-macros",
    "ptx-runtime",
    "cargo-ptx",
];

/// A PATH with Rust and a linker, and with no C++ compiler, nvcc or pip.
fn bare_path(project: &Project) -> PathBuf {
    let dir = project.path("../bin");
    fs::create_dir(&dir).unwrap();
    for tool in ["cc", "ld", "as", "ar", "rustc", "rustdoc"] {
        std::os::unix::fs::symlink(
            ptx_toolkit::find_on_path(tool.as_ref()).unwrap(),
            dir.join(tool),
        )
        .unwrap();
    }
    dir
}

fn unpack(project: &Project, archive: &Path) {
    Ran::of(
        Command::new("tar")
            .arg("-xmf")
            .arg(archive)
            .current_dir(project.path("../")),
    )
    .succeeds(&[]);
}

#[test]
fn a_vendored_library_serves_users_who_have_no_toolkit() {
    let (_turn, project) = (turn(), quick_start());
    // Our own crates, as a registry would have them.
    let selection = CRATES.map(|name| format!("-p {name}")).join(" ");
    cargo(
        &project,
        &format!(
            "package --no-verify --allow-dirty {selection} --manifest-path {}/Cargo.toml",
            CHECKOUT.display()
        ),
    )
    .succeeds(&[]);
    CRATES.iter().for_each(|name| {
        unpack(
            &project,
            &target_dir().join(format!("package/{name}-0.1.0.crate")),
        )
    });
    let patches = CRATES[..5]
        .iter()
        .map(|name| format!("{name}.path = \"{name}-0.1.0\"\n"));
    project.write(
        "../.cargo/config.toml",
        format!("[patch.crates-io]\n{}", String::from_iter(patches)),
    );
    cargo(
        &project,
        "install --debug --path ../cargo-ptx-0.1.0 --root ../installed",
    )
    .succeeds(&[]);
    let cargo_ptx = |arguments| {
        Ran::of(&mut in_package(
            project.path("../installed/bin/cargo-ptx"),
            &project,
            arguments,
        ))
    };

    let head = |name: &str| {
        format!(
            "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[dependencies]\n"
        )
    };
    project.write(
        "Cargo.toml",
        head("library") + "ptx-runtime = \"0.1\"\n[build-dependencies]\nptx-build = \"0.1\"\n",
    );
    fs::remove_file(project.path("src/main.rs")).unwrap();
    project.write("src/lib.rs", "ptx_runtime::embed!(); ptx_runtime::kernel! { pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32); }");
    cargo_ptx("ptx vendor").fails(&["add `.prebuilt(\"prebuilt\")`"]);
    project.edit(
        "build.rs",
        ".compile()",
        ".prebuilt(\"prebuilt\").compile()",
    );
    cargo_ptx("ptx vendor --signatures-only").succeeds(&["Wrote 1 modules"]);
    assert_eq!(ptx_tests::files_below(&project.path("prebuilt")).len(), 2);
    cargo_ptx("ptx vendor --check").succeeds(&["matches its sources"]);
    project.edit("kernels/blas.cu", "extern", "// edited\nextern");
    cargo_ptx("ptx vendor --check").fails(&["kernels/blas.cu changed", "Run `cargo ptx vendor`"]);
    cargo_ptx("ptx vendor").succeeds(&[]);
    cargo(&project, "package --no-verify --exclude-lockfile").succeeds(&[]);
    unpack(&project, &target_dir().join("package/library-0.1.0.crate"));

    project.write("../consumer/Cargo.toml", head("consumer") + "library.path = \"../library-0.1.0\"\nptx-runtime = { version = \"0.1\", features = [\"cuda-12000\"] }\n");
    project.write(
        "../consumer/Cargo.lock",
        fs::read(project.path("Cargo.lock")).unwrap(),
    );
    let program = files_in("README.md")
        .into_iter()
        .find(|(name, _)| name == "src/main.rs")
        .unwrap()
        .1;
    project.write(
        "../consumer/src/main.rs",
        format!(
            "use {{library::saxpy, ptx_runtime::Launch}};\n{}",
            &program[program.find("fn main").unwrap()..]
        ),
    );
    let path = bare_path(&project);
    let bare = |arguments, docs_rs| {
        let mut command = in_package(env!("CARGO"), &project, arguments);
        Ran::of(
            command
                .current_dir(project.path("../consumer"))
                .env("PATH", &path)
                .env("NVCC", "no-nvcc")
                .env("PTX_CACHE_DIR", "off")
                .env("DOCS_RS", docs_rs),
        )
    };
    bare("build", "").succeeds(&[]);
    keep_for_gpu("consumer");
    bare("doc --no-deps -p library -p ptx-runtime", "1").succeeds(&["DOCS_RS is set"]);
    assert!(
        fs::read_to_string(target_dir().join("doc/library/fn.saxpy.html"))
            .unwrap()
            .contains("kernels/blas.cu:")
    );
    project.edit("../library-0.1.0/src/lib.rs", "n: u32", "n: i32");
    bare("build", "").fails(&["`n` does not match `unsigned n`"]);
}

#[test]
fn check_mode_keeps_the_api_and_fails_every_launch() {
    let (_turn, project) = (turn(), quick_start());
    project.edit("Cargo.toml", "\"cuda-12000\"", "\"cpu\", \"cuda-12000\"");
    project.edit("src/main.rs",
        "fn main",
        "fn main() { println!(\"{:?}\", unsafe { saxpy(&ptx_runtime::Cpu::new(), Launch::for_len(0), 0.0, &[], &mut [], 0) }); }\npub fn unused",
    );
    let run = |check_only| {
        Ran::of(
            in_package(env!("CARGO"), &project, "run")
                .env("NVCC", "no-nvcc")
                .env("PTX_CHECK_ONLY", check_only),
        )
    };
    run("1").succeeds(&[
        "PTX_CHECK_ONLY is set",
        "Err(`saxpy` has no code, because its crate was built with PTX_CHECK_ONLY",
    ]);
    run("").fails(&["NVCC is `no-nvcc`"]);
}

#[test]
fn a_git_url_gives_the_quick_start_and_the_command() {
    let (_turn, project) = (turn(), quick_start());
    // A repository of the working tree, so that uncommitted changes count too.
    let repository = project.path("../ptx");
    let git = |arguments: &str| {
        Ran::of(
            Command::new("git")
                .arg("--git-dir")
                .arg(repository.join(".git"))
                .args(arguments.split(' '))
                .current_dir(&*CHECKOUT),
        )
        .succeeds(&[])
    };
    Ran::of(Command::new("git").arg("init").arg(&repository)).succeeds(&[]);
    git("--work-tree . add --all");
    git(
        "--work-tree . -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -m test",
    );
    let url = format!("file://{}", repository.display());
    project.write(
        "Cargo.toml",
        files_in("README.md")
            .into_iter()
            .find(|(name, _)| name == "Cargo.toml")
            .unwrap()
            .1
            .replace("<this repository>", &url),
    );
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
