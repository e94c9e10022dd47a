//! That a tool which fails for a reason other than its input leaves no trace in any build.

use crate::*;
use proptest::sample::select;
use ptx_tests::seeded::Sampler;
use std::{collections::BTreeMap, os::unix::fs::symlink, path::PathBuf};

/// The ways to fail, by the names that [`SHIM`] knows. A `mute` wrapper succeeds and does nothing.
const FAULTS: [&str; 5] = ["killed", "starved", "dead", "mute", "full"];

/// Stands in front of a tool, and makes each step fail the first time that it is taken.
///
/// A step is known by its arguments and its input. A killed one fails twice, since it is run again.
const SHIM: &str = r#"#!/bin/sh
[ -n "$FAULT" ] || exec REAL "$@"
input() { echo "$*"; for word in "$@" *.cubin; do case $word in *.o|*.out|*.a) ;; *) [ -f "$word" ] && cat "$word";; esac; done; }
step=$STEPS/${0##*/}-$(input "$@" | LC_ALL=C sed -E '/incbin/d; s/[0-9]*detect_compiler//; s/tmp(-|xft)[0-9a-f_-]*//g' | cksum | tr ' ' -)
mkdir "$step" 2>/dev/null || { [ $FAULT = killed ] && mkdir "$step.again" 2>/dev/null; } || exec REAL "$@"
case $FAULT in
    killed) kill -9 $$;;
    starved) case $0 in *cicc) ulimit -v 125000;; *) ulimit -v 45000;; esac;;
    dead) echo 'wrapper: error: the server has gone' >&2; exit 1;;
    mute) exit 0;;
    full) trap '' XFSZ; ulimit -f 1;;
esac
exec REAL "$@"
"#;

/// Only a probe shows that the member is `mutable`.
const PROBED: &str = "struct Cell { mutable int hits; };\n\
    __global__ void count(const Cell* cell) { cell->hits++; }\n";

/// A package whose every tool is behind a [`SHIM`].
fn shimmed(source: &str) -> Project {
    let project = project(&[
        ("k.cu", &format!("{PROBED}{source}")),
        ("f.cu", "__device__ int f() { return 7; }"),
    ]);
    let shim = |name: &str, real: PathBuf| {
        let text = SHIM.replace("REAL", &format!("{real:?}"));
        project.write(&format!("../cuda/{name}"), text);
    };
    let toolkit = nvcc().parent().unwrap().with_file_name("");
    for name in ["ptxas", "nvlink", "fatbinary", "cudafe++"] {
        shim(&format!("bin/{name}"), toolkit.join("bin").join(name));
    }
    shim("nvvm/bin/cicc", toolkit.join("nvvm/bin/cicc"));
    shim("nvcc", project.path("../cuda/bin/nvcc"));
    for name in ["g++", "clang++", "ar"] {
        shim(name, name.into());
    }
    for name in [
        "bin/nvcc",
        "bin/nvcc.profile",
        "nvvm/libdevice",
        "include",
        "lib",
        "lib64",
        "targets",
    ] {
        symlink(toolkit.join(name), project.path("../cuda").join(name)).unwrap();
    }
    project
}

/// Every file that the build writes, unless it fails.
fn outcome(project: &Project, arguments: &str, fault: &str) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
    let path = |name: &str| project.path(name).display().to_string();
    let cache = match fault {
        "" => "off".into(),
        _ => path(&format!("../cache-{fault}")),
    };
    let variables = [
        ("NVCC", &*path("../cuda/nvcc")),
        ("NVCC_CCBIN", &path("../cuda/g++")),
        ("CXX", &path("../cuda/clang++")),
        ("AR", &path("../cuda/ar")),
        ("STEPS", &path(&format!("../steps-{fault}"))),
        ("FAULT", fault),
        ("PTX_CACHE_DIR", &cache),
        ("PTX_JOBS", "1"),
    ];
    let _ = fs::remove_dir_all(project.path("../out"));
    let ran = project.build_with(&format!("file=k.cu archs=80-real {arguments}"), &variables);
    if !ran.success && !fault.is_empty() {
        ran.fails(&["error: "]);
        return None;
    }
    ran.succeeds(&[]);
    let files = ptx_tests::files_below(&project.path("../out")).into_iter();
    Some(BTreeMap::from_iter(files.filter_map(|path| {
        Some((path.clone(), fs::read(path).ok()?))
    })))
}

/// Builds until each step has failed once. With `PTX_FUZZ_ROUNDS` set, it does so for every fault.
fn check(source: &str, arguments: &str, tools: &[&str]) {
    let mut faults = FAULTS.to_vec();
    if std::env::var_os("PTX_FUZZ_ROUNDS").is_none() {
        // Each kind of build draws a different number of times, and so gets a fault of its own.
        let mut sampler = Sampler::default();
        let draws = arguments.chars().map(|_| sampler.draw(select(&FAULTS)));
        faults = Vec::from_iter(draws.last());
    }
    let project = shimmed(source);
    let expected = outcome(&project, arguments, "");
    assert!(project.module().interface.types["Cell"].has_mutable);
    assert_eq!(
        project.module().module.parts.len() > 1,
        arguments == "split"
    );

    for fault in faults {
        let steps_dir = project.path(&format!("../steps-{fault}"));
        fs::create_dir(&steps_dir).unwrap();
        let steps = || {
            Vec::from_iter(
                steps_dir
                    .read_dir()
                    .unwrap()
                    .map(|entry| entry.unwrap().file_name()),
            )
        };
        loop {
            let before = steps().len();
            let built = outcome(&project, arguments, fault);
            let failed = steps();
            let is_last = failed.len() == before;
            assert!(
                built == expected || built.is_none() && !is_last,
                "{fault}, after {failed:?}"
            );
            assert!(
                failed.len() < 60,
                "the steps are not recognised: {failed:?}"
            );
            if is_last {
                break;
            }
        }
        let failed = format!("{:?}", steps());
        println!("{arguments}, {fault}: {} failures", steps().len());
        for tool in ["nvcc", "g++", "cicc", "ptxas", "fatbinary"]
            .iter()
            .chain(tools)
        {
            assert!(failed.contains(tool), "{tool} is not in {failed}");
        }
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn in_a_whole_file_and_on_the_cpu() {
    check("", "cpu", &["clang++", "ar-"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn in_a_split_file() {
    check(include_str!("../../kernels/special/heavy.cu"), "split", &[]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn in_relocatable_code() {
    let caller = "__device__ int f();\n__global__ void call(int* x) { *x = f(); }";
    check(caller, "file=f.cu name=k relocatable", &["nvlink"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn in_launchers() {
    let launcher = "extern \"C\" void launch(const Cell* cell) { count<<<1, 1>>>(cell); }";
    check(launcher, "launchers", &["cudafe++", "ar-"]);
}
