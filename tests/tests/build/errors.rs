//! What a build says when it fails.

use crate::*;

#[test]
fn a_cpp_error_shows_once_with_its_place() {
    let project = project(&[
        ("k.cu", "// one\n\n#include \"a.h\"\n"),
        ("a.h", "\n\n\n__global__ void k() { nonsense(); }\n"),
    ]);
    let output = project.build("file=k.cu archs=75,80,90").fails(&[
        "k.cu does not compile",
        "a.h(4): error: identifier \"nonsense\"",
    ]);
    assert_eq!(output.matches("error: identifier").count(), 1, "{output}");
    assert!(!output.contains("ptx_unit"), "{output}");
}

#[test]
fn mistakes_in_the_script_get_one_clear_message() {
    let project = project(&[
        ("a/k.cu", KERNEL),
        ("b/k.cu", KERNEL),
        ("empty/notes.txt", ""),
        ("bad.ptx", ".version 7.0\n"),
        ("bad.cubin", "\x7fELF"),
    ]);
    for (arguments, message) in [
        (
            "file=a/k.cu archs=hopper",
            "unknown target `hopper` in `archs`",
        ),
        ("file=a/k.cu archs=35", "cannot compile for sm_35; it has"),
        (
            "dir=a dir=b",
            "a/k.cu and b/k.cu would both be the module `k`",
        ),
        (
            "file=a/k.cu then file=b/k.cu",
            "would both be the module `k`",
        ),
        ("archs=80", "has no source; add `.file"),
        #[cfg(not(feature = "download"))]
        (
            "file=a/k.cu prebuilt=prebuilt prebuilt_url=https://unused.invalid/{file}",
            "`features = [\"download\"]`",
        ),
        ("dir=empty", "there is no `.cu`, `.ptx`"),
        ("dir=missing", "cannot read the folder missing"),
        ("file=empty/notes.txt", "is not a `.cu`"),
        (
            "file=bad.ptx archs=80",
            "bad.ptx cannot be read as PTX: it has no `.target`",
        ),
        (
            "file=bad.cubin archs=80",
            "bad.cubin cannot be read as a cubin",
        ),
        ("file=a/k.cu flag=-arch=sm_80", "use `archs`"),
        (
            "file=a/k.cu archs=80 flag=--no-such-flag",
            "Unknown option '--no-such-flag'",
        ),
        (
            "file=a/k.cu archs=80 instantiate=sum<int>",
            "no source of this build has a `__global__` template",
        ),
        (
            "file=a/k.cu max_registers=999",
            "max_registers(999) is out of range",
        ),
        ("file=a/k.cu lto", "add `.relocatable(true)`"),
        (
            "file=a/k.cu toolkit_dir=empty",
            "there is no bin/nvcc in it",
        ),
        (
            "file=a/k.cu host_compiler=no-such-compiler",
            "the host compiler no-such-compiler was not found",
        ),
    ] {
        let output = project.build(arguments).fails(&[message]);
        assert!(output.starts_with("error: "), "{output}");
        assert!(output.lines().count() <= 2, "{output}");
    }
}

#[test]
fn without_a_toolkit_every_place_and_remedy_is_listed() {
    let project = project(&[("k.cu", KERNEL)]);
    let variables = [
        ("NVCC", ""),
        ("CUDA_HOME", "/nowhere"),
        ("CUDA_PATH", ""),
        ("CUDA_ROOT", ""),
        ("HOME", ""),
        ("XDG_CACHE_HOME", ""),
        ("PTX_FETCH_TOOLKIT", ""),
        ("PTX_TOOLKIT_SEARCH", "0"),
    ];
    project.build_with("file=k.cu", &variables).fails(&[
        "nvcc was not found",
        "CUDA_HOME: not in /nowhere",
        "PTX_FETCH_TOOLKIT=13 ",
        "PTX_CHECK_ONLY=1",
    ]);

    // Either switch lets the same build pass, without code.
    for switch in ["PTX_CHECK_ONLY", "DOCS_RS"] {
        let announced = format!("cargo:warning={switch} is set");
        let mut variables = variables.to_vec();
        variables.push((switch, "1"));
        project
            .build_with("file=k.cu", &variables)
            .succeeds(&[&announced, &format!("rerun-if-env-changed={switch}")]);
        assert!(project.module().module.check_only);
        assert!(project.module().fatbin.is_empty());
    }
}

#[test]
fn a_failure_stops_the_other_compilers() {
    let project = project(&[("a.cu", KERNEL), ("b.cu", "__global__ void other() {}")]);
    // The first tool hangs and the second fails, so the build ends only if it stops the first.
    let wrapper = wrapper(
        &project,
        "if mkdir $log.first; then exec sleep 600; fi; exit 1",
    );
    project
        .build_with(
            "dir=. archs=80",
            &[("PTX_COMPILER_WRAPPER", &wrapper), ("NUM_JOBS", "2")],
        )
        .fails(&["does not compile"]);
}

#[test]
fn macos_is_told_at_once_that_it_has_no_toolkit() {
    let project = project(&[("k.cu", KERNEL)]);
    let variables = [("HOST", "aarch64-apple-darwin"), ("NVCC", "")];
    let build = project.build_with("file=k.cu archs=80", &variables);
    build.fails(&[
        "no CUDA toolkit for macOS",
        "PTX_CHECK_ONLY=1",
        "cargo ptx vendor",
    ]);
}

#[test]
fn a_killed_compiler_is_run_again_alone_and_then_reported() {
    let project = project(&[("a.cu", KERNEL), ("b.cu", "__global__ void other() {}")]);
    let build = |body| {
        let wrapper = wrapper(&project, body);
        let variables = [("PTX_COMPILER_WRAPPER", &*wrapper), ("NUM_JOBS", "2")];
        project.build_with("dir=. archs=compute_80", &variables)
    };
    build("kill -9 $$").fails(&["killed, probably for lack of memory", "PTX_JOBS"]);

    // As under a limit that fits one, a tool is killed if another is running.
    let fits_one = "mkdir $log.busy || { echo killed >> $log; kill -9 $$; }; \
        until [ -s $log ]; do sleep 0.05; done; \"$@\"; rmdir $log.busy";
    build(fits_one).succeeds(&[]);
    assert_eq!(take_log(&project), "killed");
}
