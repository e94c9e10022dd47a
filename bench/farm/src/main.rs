//! Builds the split corpus on two cores: alone, and with two of sccache's servers on the others.
//!
//! It needs `sccache`, `sccache-dist` and `bwrap` on `PATH`. Its arguments are `.cu` files to build
//! in place of the corpus. Or they are `--pack DIR`, which puts this program and all that it needs
//! but nvcc into a directory. On another machine, run `PATH=DIR:$PATH farm DIR/corpus/*.cu`.

#[path = "../../../tests/tests/build/servers.rs"]
mod servers;

use harness::{cores, run, timed};
use ptx_build::{Build, tooling::compile_in};
use ptx_toolkit::find_on_path;
use servers::Farm;
use sources::{FLAGS, MODULES};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};
use tempfile::TempDir;

const CLIENT_CORES: &str = "0,1";

fn main() {
    let arguments = Vec::from_iter(env::args().skip(1));
    match arguments.as_slice() {
        [] => compare(&corpus()),
        [mode, dir] if mode == "--pack" => pack(dir.as_ref()),
        [mode, dir, files @ ..] if mode == "--script" => script(dir.as_ref(), files),
        files => compare(&Vec::from_iter(files.iter().map(PathBuf::from))),
    }
}

fn compare(files: &[PathBuf]) {
    let server_cores = server_cores();
    let mut farm = Farm::start(CLIENT_CORES, &server_cores, &tool("bwrap"));
    println!("the build on cores {CLIENT_CORES}, and servers on {server_cores:?}");
    let variables = farm.variables();
    let report = |name: &str, seconds: f64, farm: &Farm| {
        let steps = farm.take_steps();
        println!(
            "{name:40} {seconds:5.1} s; steps: {} remote, {} local, {} killed or failed",
            steps.remote, steps.local, steps.failed
        );
        assert!(steps.remote > 0, "the farm does not work here");
    };

    let (fatbins, seconds) = timed(|| build(files, &variables));
    report("the farm, which must get the compilers", seconds, &farm);
    let time_same_build = |variables: &[(&str, &str)]| {
        let (built, seconds) = timed(|| build(files, variables));
        assert!(built == fatbins, "the bytes differ");
        seconds
    };

    let with_farm = time_same_build(&variables);
    report("the farm", with_farm, &farm);
    let alone = time_same_build(&[]);
    let ratio = alone / with_farm;
    println!(
        "{:40} {alone:5.1} s, {ratio:.1} times as long",
        "two cores alone"
    );

    let seconds = thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_secs_f64(with_farm / 2.0));
            farm.servers.pop();
        });
        time_same_build(&variables)
    });
    report("the farm, and a server dies halfway", seconds, &farm);
    println!("all gave the same bytes");
}

/// Halves the cores that the build leaves. A small machine can only rehearse, on shared ones.
fn server_cores() -> [String; 2] {
    let last = cores() - 1;
    if last < 3 {
        return ["0".into(), "1".into()];
    }
    let middle = last.div_ceil(2);
    [format!("2-{middle}"), format!("{}-{last}", middle + 1)]
}

/// The fatbins of a cold build in a new process.
fn build(files: &[PathBuf], variables: &[(&str, &str)]) -> Vec<Vec<u8>> {
    let dir = TempDir::new().unwrap();
    let mut script = Command::new("taskset");
    script
        .args(["--cpu-list", CLIENT_CORES])
        .arg(env::current_exe().unwrap())
        .arg("--script")
        .arg(dir.path().join("out"))
        .args(files)
        .env("NUM_JOBS", "2")
        .env("PTX_CACHE_DIR", dir.path().join("cache"))
        .env_remove("PTX_COMPILER_WRAPPER")
        .envs(variables.iter().copied());
    let paths = run(&mut script);
    paths.lines().map(|path| fs::read(path).unwrap()).collect()
}

/// Builds machine code for 90, and prints each fatbin's path.
fn script(dir: &Path, files: &[String]) {
    let mut build = Build::new();
    build.files(files).archs(["90-real"]).split(true);
    for flag in FLAGS {
        build.flag(flag);
    }
    for module in compile_in(&build, dir).unwrap().modules() {
        println!("{}", module.fatbin().unwrap().display());
    }
}

fn corpus() -> Vec<PathBuf> {
    let dir = sources::dir();
    Vec::from(MODULES.map(|module| dir.join(format!("{module}.cu"))))
}

fn tool(name: &str) -> PathBuf {
    find_on_path(name.as_ref()).unwrap_or_else(|| panic!("{name} is not on PATH"))
}

fn pack(dir: &Path) {
    let copy = |file: &Path, to: &Path| fs::copy(file, to.join(file.file_name().unwrap())).unwrap();
    let sources_dir = dir.join("corpus");
    fs::create_dir_all(&sources_dir).unwrap();
    let entries = fs::read_dir(sources::dir()).unwrap();
    let mut headers = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    headers.retain(|path| path.extension().is_some_and(|extension| extension == "cuh"));
    for file in [corpus(), headers].concat() {
        copy(&file, &sources_dir);
    }
    copy(&env::current_exe().unwrap(), dir);
    for program in ["sccache", "sccache-dist", "bwrap"].map(tool) {
        copy(&program, dir);
    }
}
