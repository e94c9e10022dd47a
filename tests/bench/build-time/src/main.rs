//! Times builds of the corpus beside bindgen_cuda, cudaforge and plain nvcc, in one run on Linux.
//!
//! Name `one`, `six` or `check` to run only those parts.

mod project;

use project::{Project, run, seconds};
use ptx_toolkit::{Env, Tool};
use sources::{FLAGS, MODULES};
use std::{fs, path::Path, process::Command, sync::Mutex};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
const SIX_TARGETS: [u32; 6] = [75, 80, 86, 89, 90, 120];

fn main() {
    let nvcc = Tool::Nvcc
        .find(&Env::default(), None)
        .expect("a toolkit; build an example first to fetch one")
        .path;
    let wanted = |part: &str| {
        std::env::args().len() == 1 || std::env::args().any(|argument| argument == part)
    };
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

fn ours(archs: &str) -> String {
    let [standard, constexpr] = FLAGS;
    format!("ptx_build::Build::new().flag({standard:?}).flag({constexpr:?}).archs([{archs:?}])")
}

fn our_dependency() -> String {
    format!("[build-dependencies]\nptx-build.path = \"{REPOSITORY}/ptx-build\"\n")
}

fn one_target(nvcc: &Path) {
    let [standard, constexpr] = FLAGS;
    let flags = format!("arg({standard:?}).arg({constexpr:?})");
    println!(
        "| PTX for 90 | its dependencies | cold | after `cargo clean -p` | after a comment |\n|---|---|---|---|---|"
    );
    for (name, dependency, script) in [
        (
            "ptx-build",
            our_dependency(),
            format!("{}.dir(\"kernels\").compile()", ours("compute_90")),
        ),
        (
            "bindgen_cuda",
            "[build-dependencies]\nbindgen_cuda = \"=0.1.6\"".into(),
            format!(
                "bindgen_cuda::Builder::default().kernel_paths_glob(\"kernels/*.cu\").include_paths_glob(\"kernels/*.cuh\").{flags}.build_ptx().unwrap()"
            ),
        ),
        (
            "cudaforge",
            "[build-dependencies]\ncudaforge = \"=0.1.6\"".into(),
            format!(
                "cudaforge::KernelBuilder::new().source_dir(\"kernels\").{flags}.build_ptx().unwrap()"
            ),
        ),
    ] {
        let project = Project::new(nvcc, &dependency);
        let dependencies = project.cargo(&["build"]);
        project.set_script(&script);
        let (cold, [cleaned, comment]) = (project.script(&["build"]).seconds, project.rebuilds());
        println!(
            "| {name} | {dependencies:.1} s | {cold:.1} s | {cleaned:.2} s | {comment:.2} s |"
        );
    }
}

fn fatbin_megabytes(dir: &Path) -> f64 {
    let size = |entry: fs::DirEntry| match entry.path() {
        path if path.is_dir() => fatbin_megabytes(&path),
        path if path
            .extension()
            .is_some_and(|extension| extension == "fatbin") =>
        {
            entry.metadata().unwrap().len() as f64 * 1e-6
        }
        _ => 0.0,
    };
    fs::read_dir(dir).unwrap().flatten().map(size).sum()
}

fn six_targets(nvcc: &Path) {
    let project = Project::new(nvcc, &our_dependency());
    project.cargo(&["build"]);
    project.set_script(&format!(
        "{}.dir(\"kernels\").compile()",
        ours("75,80,86,89,90-real,120")
    ));
    let (cold, size) = (
        project.script(&["build"]),
        fatbin_megabytes(&project.path("target")),
    );
    println!(
        "\n| Six targets | cold | size |\n|---|---|---|\n| ptx-build | {:.0} s | {size:.2} MB |",
        cold.seconds
    );
    let (release, [cleaned, comment]) = (
        project.script(&["build", "--release"]).seconds,
        project.rebuilds(),
    );

    let cores = std::thread::available_parallelism().unwrap().get();
    for (name, processes, threads) in [
        ("nvcc, one process a file", cores, 1),
        ("nvcc `--threads`, file by file", 1, cores),
    ] {
        let mut files = MODULES
            .map(|module| project.path(&format!("kernels/{module}.cu")))
            .to_vec();
        // The largest starts first, which is the best order for nvcc.
        files.sort_by_key(|file| file.metadata().unwrap().len());
        let (files, out) = (Mutex::new(files), tempfile::tempdir().unwrap());
        let next = || files.lock().unwrap().pop();
        let work = || {
            while let Some(file) = next() {
                let targets =
                    SIX_TARGETS.map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch}"));
                let mut command = Command::new(nvcc);
                command
                    .args(FLAGS)
                    .args(targets)
                    .args(["-gencode=arch=compute_120,code=compute_120", "-fatbin"]);
                run(command
                    .arg(format!("--threads={threads}"))
                    .arg(file)
                    .current_dir(&out));
            }
        };
        let time = seconds(|| {
            std::thread::scope(|scope| (0..processes).for_each(|_| _ = scope.spawn(work)))
        });
        println!(
            "| {name} | {time:.0} s | {:.2} MB |",
            fatbin_megabytes(out.path())
        );
    }
    println!(
        "\nptx-build: {cleaned:.2} s after `cargo clean -p`, {release:.2} s in another profile, {comment:.2} s after a comment"
    );
    println!(
        "ptx-build: the script's own memory peaks at {:.0} MB",
        cold.megabytes
    );
}

fn cargo_check(nvcc: &Path) {
    let runtime = format!(
        "[dependencies]\nptx-runtime = {{ path = \"{REPOSITORY}/ptx-runtime\", features = [\"half\", \"float8\", \"cuda-12000\"] }}\n"
    );
    let project = Project::new(nvcc, &(runtime + &our_dependency()));
    println!(
        "\n| Kernels bound with `pub mod` | added to `cargo check` | for each |\n|---|---|---|"
    );
    for copies in [1, 3, 10] {
        let modules: Vec<_> = (0..copies)
            .flat_map(|copy| MODULES.map(|module| (module, format!("{module}{copy}"))))
            .collect();
        let builds = modules.iter().map(|(file, name)| {
            format!(
                "&*{}.file(\"kernels/{file}.cu\").name({name:?}),",
                ours("compute_90")
            )
        });
        project.set_script(&format!(
            "ptx_build::compile_all([{}])",
            builds.collect::<String>()
        ));
        let declarations: String = modules
            .iter()
            .map(|(_, name)| format!("pub mod {name};"))
            .collect();
        let check = |source: &str| {
            let times = (0..3).map(|_| {
                project.write("src/lib.rs", source);
                project.cargo(&["check"])
            });
            times.fold(f64::INFINITY, f64::min)
        };
        let without = check("");
        let added = check(&format!(
            "ptx_runtime::embed!(); ptx_runtime::kernel! {{ {declarations} }}"
        )) - without;
        println!(
            "| {} | {added:.2} s | {:.2} ms |",
            755 * copies,
            added * 1e3 / f64::from(755 * copies)
        );
    }
}
