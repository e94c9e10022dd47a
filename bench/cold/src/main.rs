//! Measures cold builds on Linux, each at the same time as its peer and on half of the cores.
//!
//! Name comparisons to run only those. The program starts itself as each build script, so it needs
//! nvcc on `PATH` but no Rust. Build it without `--release`, as Cargo builds scripts. `SOURCES` may
//! name a folder with copies of the kernels of candle-kernels (`candle`) and of candle-flash-attn
//! (`flash`). `FILES` limits the number of files, for a quick trial.

mod builds;
mod usage;

use builds::{COMPARISONS, Comparison};
use harness::{run, timed};
use ptx_manifest::{
    Code,
    readers::{cubin, fatbin},
};
use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};
use tempfile::TempDir;
use usage::Usage;

/// The variable that makes this program a build script. It holds a comparison and a side, 0 or 1.
const ROLE: &str = "CONTENDER";
const REPORT_FILE: &str = "usage.txt";

fn main() {
    if let Ok(role) = env::var(ROLE) {
        let (name, side) = role.split_once(' ').unwrap();
        let comparison = find(name);
        let contender = &comparison.contenders[side.parse::<usize>().unwrap()];
        (contender.build)(&comparison.workload);
        return fs::write(REPORT_FILE, Usage::report()).unwrap();
    }
    let mut chosen = Vec::from_iter(env::args().skip(1).map(|name| find(&name)));
    if chosen.is_empty() {
        chosen.extend(&COMPARISONS);
    }
    chosen.into_iter().for_each(compare);
}

fn find(name: &str) -> &'static Comparison {
    let found = COMPARISONS.iter().find(|known| known.name == name);
    found.unwrap_or_else(|| {
        let names = COMPARISONS.map(|known| known.name);
        eprintln!("error: there is no comparison `{name}`; name any of {names:?}, or none for all");
        std::process::exit(2)
    })
}

/// One contender's finished build.
struct Outcome {
    package: TempDir,
    seconds: f64,
    usage: Usage,
    /// The most memory that the script and its tools had together.
    megabytes: f64,
}

fn compare(comparison: &Comparison) {
    let cores = usage::allowed_cores();
    assert!(cores.len() >= 2, "each contender needs a core");
    // Neighbours are often two threads of one core, so the contenders slow each other alike.
    let half = |side: usize| Vec::from_iter(cores.chunks_exact(2).map(|pair| pair[side]));
    let [ours, peer] = thread::scope(|scope| {
        let threads = [0, 1].map(|side| scope.spawn(move || build(comparison, side, &half(side))));
        threads.map(|thread| thread.join().unwrap())
    });

    println!(
        "\n| {}, {} cores each | wall | CPU | memory | the script's CPU | its memory |",
        comparison.name,
        cores.len() / 2
    );
    println!("|---|---|---|---|---|---|");
    for (contender, outcome) in comparison.contenders.iter().zip([&ours, &peer]) {
        let usage = &outcome.usage;
        println!(
            "| {} | {:.1} s | {:.1} s | {:.0} MB | {:.1}% | {:.0} MB |",
            contender.name,
            outcome.seconds,
            usage.cpu_seconds,
            outcome.megabytes,
            100.0 * usage.own_cpu_seconds / usage.cpu_seconds,
            usage.own_megabytes
        );
    }
    println!(
        "| ratio | {:.3} | {:.3} | {:.3} | | |",
        ours.seconds / peer.seconds,
        ours.usage.cpu_seconds / peer.usage.cpu_seconds,
        ours.megabytes / peer.megabytes
    );

    let peers_code = machine_code(&peer.package.path().join("out"));
    if !peers_code.is_empty() {
        let our_code = machine_code(&ours.package.path().join("out/ptx"));
        let is_same = |name: &&String| our_code.get(*name) == peers_code.get(*name);
        let same = peers_code.keys().filter(is_same).count();
        println!(
            "\n{same} of nvcc's {} functions have the same machine code",
            peers_code.len()
        );
        println!(
            "The fatbins take {:.2} MB, and nvcc's {:.2} MB",
            fatbin_megabytes(&ours.package.path().join("out/ptx")),
            fatbin_megabytes(&peer.package.path().join("out"))
        );
    }
}

/// Runs one side's script on these cores, with the variables that Cargo would set.
fn build(comparison: &Comparison, side: usize, cores: &[usize]) -> Outcome {
    let package = tempfile::tempdir().unwrap();
    let dir = package.path();
    let sources = comparison.workload.sources();
    run(Command::new("cp")
        .arg("-r")
        .arg(sources)
        .arg(dir.join("src")));
    fs::create_dir(dir.join("out")).unwrap();

    let target = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    let jobs = cores.len().to_string();
    let log = fs::File::create(dir.join("log")).unwrap();
    let mut command = Command::new("taskset");
    command
        .args(["-c", &ptx_manifest::join(cores).replace(' ', "")])
        .arg(env::current_exe().unwrap())
        .current_dir(dir)
        .env(ROLE, format!("{} {side}", comparison.name))
        .env("OUT_DIR", dir.join("out"))
        .env("PTX_CACHE_DIR", dir.join("cache"))
        .envs([("TARGET", &target), ("HOST", &target), ("NUM_JOBS", &jobs)])
        // By default cudaforge takes half of the cores.
        .env("RAYON_NUM_THREADS", &jobs)
        .env_remove("PTX_ARCHS")
        .env_remove("CUDA_COMPUTE_CAP")
        .envs(comparison.contenders[side].variable)
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    let (megabytes, seconds) = timed(|| usage::peak_megabytes(command.spawn().unwrap()));
    let Ok(report) = fs::read_to_string(dir.join(REPORT_FILE)) else {
        panic!("{}", fs::read_to_string(dir.join("log")).unwrap());
    };
    Outcome {
        package,
        seconds,
        usage: Usage::parse(&report),
        megabytes,
    }
}

fn fatbins_in(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension() == Some("fatbin".as_ref()))
}

fn fatbin_megabytes(dir: &Path) -> f64 {
    let sizes = fatbins_in(dir).map(|path| path.metadata().unwrap().len());
    sizes.sum::<u64>() as f64 / 1e6
}

/// The code of each function in the fatbins of a directory, by its module, target and symbol.
fn machine_code(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut functions = BTreeMap::new();
    for path in fatbins_in(dir) {
        let stem = path.file_stem().unwrap().to_string_lossy();
        // ptx-build puts a hash after the module's name.
        let module = stem.split('_').next().unwrap();
        let bytes = fs::read(&path).unwrap();
        let images = fatbin::read(&bytes).unwrap().images;
        for image in images
            .iter()
            .filter(|image| image.target.code() == Code::Machine)
        {
            let elf = image.unpack().unwrap().unwrap();
            for (symbol, code) in cubin::machine_code(&elf).unwrap() {
                functions.insert(format!("{module} {} {symbol}", image.target), code.into());
            }
        }
    }
    functions
}
