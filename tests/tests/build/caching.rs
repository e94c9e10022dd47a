//! The cache: that it saves work, is never stale, can be shared and stays within its size.

use crate::{
    servers::{Server, free_port},
    *,
};
use std::{thread::sleep, time::Duration};

#[test]
fn hits_run_no_compiler_and_keep_warnings_and_lines_right() {
    let source = "#warning from the preprocessor\n__global__ void k() { int unused; }\n";
    let project = project(&[("k.cu", source)]);
    let wrapper = wrapper(&project, "echo $tool >> $log; exec \"$@\"");
    let log = project.path("../log");
    // Every build asks the host compiler about itself, so only its runs on the source are logged.
    project.write(
        "../host",
        format!("#!/bin/sh\ncase \"$*\" in *k.cu) echo host >> {log:?};; esac\nexec g++ \"$@\""),
    );

    // Builds, expects the kernel and its warning on this line, and returns the tools that ran.
    let build = |line: u32| {
        let ran = project.build_with(
            "file=k.cu archs=80,90 host_compiler=../host",
            &[("PTX_COMPILER_WRAPPER", &wrapper)],
        );
        let output = ran.succeeds(&[
            "from the preprocessor",
            &format!("k.cu({line}): warning"),
            "rerun-if-env-changed=NVCC_APPEND_FLAGS",
        ]);
        assert_eq!(output.matches("never referenced").count(), 1);
        let kernel = &project.module().interface.kernels[0];
        assert_eq!(kernel.item.location.as_ref().unwrap().line, line);
        take_log(&project)
    };
    assert!(build(2).contains("cicc cicc"));

    fs::remove_dir_all(project.path("../out")).unwrap();
    assert_eq!(build(2), "");

    // A comment moves the lines but not the code, so only the preprocessor runs, once a target.
    project.write("k.cu", format!("// a comment\n\n{source}"));
    assert_eq!(build(4), "host host");
}

#[test]
fn any_checkout_gives_the_same_bytes() {
    // Both `assert` and an anonymous namespace make nvcc put the file's path into the code.
    let source = "#include <cassert>\n\
        namespace { __global__ void k(int n) { assert(n); } }\n\
        void f() { k<<<1, 1>>>(1); }";
    let build_in_new_checkout = || {
        let project = project(&[("kernels/k.cu", source)]);
        let arguments = format!("dir={} archs=80", project.path("kernels").display());
        project.build(&arguments).succeeds(&[]);
        project.module()
    };
    let first = build_in_new_checkout();
    let second = build_in_new_checkout();
    assert!(first == second);
}

#[test]
fn one_job_means_one_process_and_the_cache_stays_capped() {
    let project = project(&[("a.cu", KERNEL), ("b.cu", "__global__ void other() {}")]);
    // `mkdir` fails, and the build with it, if another tool is still running.
    let wrapper = wrapper(
        &project,
        "mkdir $log.busy || exit 1; \"$@\"; rmdir $log.busy",
    );
    for (cargo_jobs, ptx_jobs) in [("1", "8"), ("8", "1")] {
        let variables = [
            ("PTX_COMPILER_WRAPPER", &*wrapper),
            ("NUM_JOBS", cargo_jobs),
            ("PTX_JOBS", ptx_jobs),
            ("PTX_CACHE_SIZE", "2K"),
        ];
        project
            .build_with("dir=. archs=80,90", &variables)
            .succeeds(&[]);
        let entries = ptx_tests::files_below(&project.path("../cache"));
        let cache_bytes: u64 = entries
            .iter()
            .map(|path| path.metadata().unwrap().len())
            .sum();
        assert!(cache_bytes <= 2048);
    }
}

/// Builds as a new machine would: with an empty cache and an sccache server of its own.
fn build_through_sccache(redis_port: &str, expected_hits: u32) -> Built {
    let project = project(&[("k.cu", KERNEL)]);
    let sccache_port = free_port();
    let endpoint = format!("redis://127.0.0.1:{redis_port}");
    let variables = [
        ("PTX_COMPILER_WRAPPER", "sccache"),
        ("SCCACHE_REDIS_ENDPOINT", &*endpoint),
        ("SCCACHE_SERVER_PORT", &*sccache_port),
    ];
    let mut sccache = Command::new("sccache");
    sccache
        .envs(variables)
        .env("SCCACHE_START_SERVER", "1")
        .env("SCCACHE_NO_DAEMON", "1");
    let _server = Server::start(&mut sccache, &sccache_port);

    // Link-time optimisation has an output that sccache would lose.
    let builds = "file=k.cu archs=80 then file=k.cu name=linked archs=80 relocatable lto";
    project.build_with(builds, &variables).succeeds(&[]);
    let stats =
        Ran::of(Command::new("sccache").arg("--show-stats").envs(variables)).succeeds(&["redis"]);
    let hits = expected_hits.to_string();
    let reports_hits = |line: &str| line.split_whitespace().eq(["Cache", "hits", &hits]);
    assert!(stats.lines().any(reports_hits), "{stats}");

    // sccache stores a result after it has answered.
    sleep(Duration::from_secs(1));
    project.module()
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "needs sccache and redis-server")]
fn sccache_shares_results_between_machines() {
    let port = free_port();
    let mut redis = Command::new("redis-server");
    redis.args(["--bind", "127.0.0.1", "--save", "", "--port", &port]);
    let _server = Server::start(&mut redis, &port);

    let first = build_through_sccache(&port, 0);
    let second = build_through_sccache(&port, 2);
    assert!(first == second);
    assert!(first.interface.kernels[0].params[0].ty.is_some());
}
