//! Vendors the kernels of candle-flash-attn, and builds them as a user with no toolkit would.
//!
//! Each step takes a directory to work in, and may run on another machine:
//!
//! | Step | Does | Needs |
//! |---|---|---|
//! | `vendor DIR` | writes the bundle and its archive | nvcc and CUTLASS |
//! | `nvcc DIR FILE…` | builds `DIR/nvcc.so` from those of the files | the same |
//! | `download DIR` | builds `DIR/target/debug/attention` | Cargo |
//!
//! On a GPU, `attention DIR/nvcc.so FILE…` then compares the two. Build this without `--release`, as
//! Cargo builds scripts. `SOURCES` may name a copy of the crate.

#[path = "../package/build.rs"]
mod script;

use harness::{cores, run, seconds, seconds_for_files, this_program};
use ptx_build::tooling::{BundleOptions, Vendoring, write_bundles};
use ptx_toolkit::{CutlassVersion, Env, find_on_path};
use std::{
    env, fs,
    io::{self, BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

const NAME: &str = "attention";

fn main() {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [step, dir, files @ ..] = &arguments[..] else {
        return eprintln!("usage: flash vendor|nvcc|download DIR [FILE…]");
    };
    let dir = std::path::absolute(dir).unwrap();
    match step.as_str() {
        "script" => script::main(),
        "vendor" => vendor(&dir),
        "nvcc" => with_nvcc(&dir, files),
        "download" => download(&dir),
        _ => panic!("there is no step `{step}`"),
    }
}

fn original() -> PathBuf {
    let published = || sources::engines::crate_dir("candle-flash-attn", "0.11.1");
    env::var_os("SOURCES").map_or_else(published, PathBuf::from)
}

/// The package's directory, with the crate's kernels in it.
fn package(dir: &Path) -> PathBuf {
    let package = dir.join("package");
    fs::create_dir_all(package.join("src")).unwrap();
    run(Command::new("cp")
        .arg("-r")
        .args([&original().join("kernels"), &package]));
    package
}

fn megabytes(path: &Path) -> f64 {
    path.metadata().unwrap().len() as f64 / 1e6
}

/// Does what `cargo ptx vendor --archives dist --with-runtime` does, without Cargo.
fn vendor(dir: &Path) {
    let package = package(dir);
    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    let mut script = this_program();
    script
        .args(["script", "."])
        .current_dir(&package)
        .envs(Vendoring::Write.variables(NAME))
        .envs([("TARGET", &target), ("HOST", &target)])
        .envs([
            ("CARGO_PKG_NAME", NAME),
            ("ARCHIVES_URL", "http://unused.invalid/{file}"),
        ])
        .env("NUM_JOBS", cores().to_string())
        .env("OUT_DIR", dir.join("out"))
        .env("PTX_CACHE_DIR", dir.join("authors-cache"));
    let wall = seconds(|| run(&mut script));
    println!("from source: {wall:.0} s on {} cores", cores());
    let options = BundleOptions {
        archives: Some(&dir.join("dist")),
        with_runtime: true,
        ..BundleOptions::default()
    };
    for bundle in write_bundles(&dir.join("out/ptx"), &package, options).unwrap() {
        let size = megabytes(&bundle.archives[0]);
        println!("{} files; the archive has {size:.1} MB", bundle.modules);
    }
}

fn with_nvcc(dir: &Path, files: &[String]) {
    let version: CutlassVersion = script::CUTLASS.parse().unwrap();
    let headers = version.find(&Env::default()).unwrap().join("include");
    let kernels = original().join("kernels");
    let mut files = Vec::from_iter(files.iter().map(|file| kernels.join(file)));
    files.push(kernels.join("flash_api.cu"));
    let object = |file: &Path| dir.join(file.with_extension("o").file_name().unwrap());
    seconds_for_files(files.clone(), cores(), |file| {
        let mut nvcc = Command::new("nvcc");
        nvcc.args(script::FLAGS).arg("-I").arg(&headers);
        nvcc.args([
            "-gencode=arch=compute_90,code=sm_90",
            "-Xcompiler=-fPIC",
            "-c",
        ]);
        run(nvcc.arg(file).arg("-o").arg(object(file)));
    });
    let mut link = Command::new("nvcc");
    link.args(["-shared", "-arch=sm_90", "-Xlinker=-zlazy", "-o"])
        .arg(dir.join("nvcc.so"));
    run(link.args(files.iter().map(|file| object(file))));
}

fn download(dir: &Path) {
    let package = package(dir);
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let manifest = format!(
        r#"[workspace]
[package]
name = "{NAME}"
version = "0.1.0"
edition = "2024"
[dependencies]
ptx-runtime = {{ path = "{0}/ptx-runtime", version = "0.2", default-features = false }}
[build-dependencies]
ptx-build = {{ path = "{0}/ptx-build", version = "0.2", features = ["download"] }}
"#,
        checkout.display()
    );
    let declarations = fs::read_to_string(original().join("src/ffi.rs")).unwrap();
    let checked = "#[ptx_runtime::launchers]\nunsafe extern \"C\"";
    for (name, text) in [
        ("Cargo.toml", manifest.as_str()),
        ("build.rs", include_str!("../package/build.rs")),
        ("src/main.rs", include_str!("../package/main.rs")),
        ("src/ffi.rs", &declarations.replace("extern \"C\"", checked)),
    ] {
        fs::write(package.join(name), text).unwrap();
    }

    // The user has Rust and a C compiler, and has never built any kernels.
    let machine = dir.join("machine");
    let _ = fs::remove_dir_all(&machine);
    fs::create_dir(&machine).unwrap();
    for tool in ["cc", "ld", "as", "ar", "rustc"] {
        let real = find_on_path(tool.as_ref()).unwrap();
        std::os::unix::fs::symlink(real, machine.join(tool)).unwrap();
    }
    let url = serve(dir.join("dist"));
    let cargo = |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments).current_dir(&package);
        cargo.envs(["PATH", "XDG_CACHE_HOME", "PTX_CACHE_DIR"].map(|name| (name, &machine)));
        cargo.envs(["NVCC", "CUDA_HOME", "CUDA_PATH", "CUTLASS_DIR"].map(|name| (name, "")));
        cargo.envs([
            ("PTX_TOOLKIT_SEARCH", "0"),
            ("PTX_OFFLINE", "0"),
            ("ARCHIVES_URL", &url),
        ]);
        assert!(
            cargo
                .env("CARGO_TARGET_DIR", dir.join("target"))
                .status()
                .unwrap()
                .success()
        );
    };
    cargo(&["run"]);
    cargo(&[
        "package",
        "--no-verify",
        "--exclude-lockfile",
        "--allow-dirty",
    ]);
    let size = megabytes(&dir.join(format!("target/package/{NAME}-0.1.0.crate")));
    println!("the package has {size:.2} MB");
}

/// Serves the files of a directory on loopback, and returns their URL.
fn serve(dir: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/{{file}}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let name = request[0].split([' ', '/']).nth(2).unwrap();
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
                .unwrap();
            io::copy(&mut fs::File::open(dir.join(name)).unwrap(), &mut stream).unwrap();
        }
    });
    url
}
