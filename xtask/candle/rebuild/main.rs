//! Times the build script of candle-kernels after an edit, with cudaforge and with ptx.
//!
//! It runs in the pack, which has both scripts and the sources, and needs nvcc on `PATH`.

use harness::{cores, median, run, samples, seconds};
use std::{env, fs, path::PathBuf, process::Command, thread};

const CONTENDERS: [&str; 2] = ["cudaforge", "ptx"];
const ROUNDS: usize = 3;

const EDITED_FILE: &str = "src/quantized.cu";
const EDITED_KERNEL: &str = "void quantize_q8_1(";

fn main() {
    // The first builds are not timed, so they can share the machine.
    thread::scope(|scope| {
        for contender in CONTENDERS {
            scope.spawn(move || build_first(contender));
        }
    });
    let all_samples = samples(ROUNDS, CONTENDERS, |contender| {
        edit(contender);
        seconds(|| run_script(contender))
    });

    println!("After an edit of one kernel, on {} cores", cores());
    for (contender, samples) in CONTENDERS.iter().zip(&all_samples) {
        println!("{contender}: {samples:.2?} s");
    }
    let [cudaforge, ptx] = all_samples.map(median);
    println!(
        "medians: {ptx:.2} s is {:.3} of {cudaforge:.2} s",
        ptx / cudaforge
    );
}

fn package(contender: &str) -> PathBuf {
    env::current_dir().unwrap().join("packages").join(contender)
}

fn build_first(contender: &str) {
    let package = package(contender);
    if package.exists() {
        fs::remove_dir_all(&package).unwrap();
    }
    fs::create_dir_all(package.join("out")).unwrap();
    run(Command::new("cp").args(["-r", "src"]).arg(package));
    run_script(contender);
}

/// Adds a statement that is new to the kernel, so that no cache has the result.
fn edit(contender: &str) {
    let file = package(contender).join(EDITED_FILE);
    let mut text = fs::read_to_string(&file).unwrap();
    let head = text.find(EDITED_KERNEL).unwrap();
    let body = head + text[head..].find('{').unwrap() + 1;
    let statement = format!("\n    if (kx == {}) return;", text.len());
    text.insert_str(body, &statement);
    fs::write(file, text).unwrap();
}

/// Runs a build script with the variables that Cargo would set.
fn run_script(contender: &str) {
    let package = package(contender);
    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    let cores = cores().to_string();
    let script = env::current_exe().unwrap().with_file_name(contender);
    run(Command::new(script)
        .current_dir(&package)
        .env("CARGO_PKG_NAME", "candle-kernels")
        .env("OUT_DIR", package.join("out"))
        .envs([("TARGET", &target), ("HOST", &target), ("NUM_JOBS", &cores)])
        .env("CUDA_COMPUTE_CAP", "90")
        // By default cudaforge takes half of the cores.
        .env("RAYON_NUM_THREADS", &cores)
        .env("PTX_CACHE_DIR", package.join("cache")));
}
