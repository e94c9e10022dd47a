use crate::*;
use ptx_tests::random::Random;

#[test]
fn hits_run_no_compiler_and_keep_warnings_and_lines_right() {
    let source = "#warning from the preprocessor\n__global__ void k() { int unused; }\n";
    let project = project(&[("k.cu", source)]);
    let wrapper = wrapper(&project, "echo $tool >> $log; exec \"$@\"");
    project.write(
        "../host",
        format!(
            "#!/bin/sh\necho host >> {:?}\nexec g++ \"$@\"",
            project.path("../log")
        ),
    );
    let build = |line: u32| {
        let output = project.build_with(
            "file=k.cu archs=80,90 host_compiler=../host",
            &[("PTX_COMPILER_WRAPPER", &wrapper)],
        );
        let output = output.succeeds(&[
            "from the preprocessor",
            &format!("k.cu({line}): warning"),
            "rerun-if-env-changed=NVCC_APPEND_FLAGS",
        ]);
        assert_eq!(
            (
                output.matches("never referenced").count(),
                project.module().interface.kernels[0]
                    .item
                    .location
                    .as_ref()
                    .unwrap()
                    .line
            ),
            (1, line)
        );
        take_log(&project)
    };
    assert!(build(2).contains("cicc cicc"));
    fs::remove_dir_all(project.path("../out")).unwrap();
    assert_eq!(build(2), "");
    project.write("k.cu", format!("// a comment\n\n{source}"));
    assert_eq!(build(4), "host host");
}

#[test]
fn random_edits_never_leave_stale_output() {
    let source = "#include \"a.h\"\n#if __has_include(\"extra.h\")\n#include \"extra.h\"\n#endif\n__global__ void k(int* x) { *x = A + B + D + E; }\n";
    let project = project(&[
        ("src/k.cu", source),
        ("second/a.h", "#include <sub/b.h>\n#define A 1\n"),
        ("second/sub/b.h", "#define B 1\n"),
        ("first/.keep", ""),
    ]);
    let (mut define, mut arch, mut flag, mut injected) = (0, "80", "", 0);
    let (mut random, mut kinds) = (Random(2026), Vec::from_iter((0..22).map(|step| step % 11)));
    let toggle = |name: &str, text: String| {
        fs::remove_file(project.path(name)).unwrap_or_else(|_| project.write(name, text))
    };
    for n in 2.. {
        let Some(kind) = (!kinds.is_empty()).then(|| kinds.swap_remove(random.below(kinds.len())))
        else {
            break;
        };
        match kind {
            0 => project.write(
                "src/k.cu",
                format!("{}{source}__device__ int v{n};", "\n".repeat(n)),
            ),
            1 => {
                // As after `cp -p` or unpacking an archive: the date and the size stay.
                let (path, text) = (
                    project.path("second/sub/b.h"),
                    format!("#define B {}\n", n % 10),
                );
                let date = path.metadata().unwrap().modified().unwrap();
                fs::write(&path, text).unwrap();
                fs::File::options()
                    .write(true)
                    .open(path)
                    .unwrap()
                    .set_modified(date)
                    .unwrap();
            }
            2 => toggle("src/other.cu", KERNEL.into()),
            3 => toggle("src/a.h", format!("#define A {n}\n#define B 0\n")),
            4 => toggle("first/sub/b.h", format!("#define B {n}\n")),
            5 => toggle("src/extra.h", format!("__device__ int extra{n};\n")),
            6 => define = n,
            7 => arch = random.pick(&["75", "86", "80,86", "compute_90"]),
            8 => flag = random.pick(&["flag=-Xptxas=-O0", "fast_math", "max_registers=16"]),
            9 => injected = n,
            _ => project.write(
                "src/k.cu",
                format!(
                    "// {n}\n{}",
                    fs::read_to_string(project.path("src/k.cu")).unwrap()
                ),
            ),
        }
        let (arguments, injected) = (
            format!("dir=src include=first include=second define=D={define} archs={arch} {flag}"),
            format!("-DE={injected}"),
        );
        let [incremental, fresh] = [project.path("../cache"), "off".into()].map(|cache| {
            project
                .build_with(
                    &arguments,
                    &[
                        ("NVCC_APPEND_FLAGS", &injected),
                        ("PTX_CACHE_DIR", cache.to_str().unwrap()),
                    ],
                )
                .succeeds(&[]);
            project.modules()
        });
        assert!(incremental == fresh, "stale after edit {n} of kind {kind}");
    }
}

#[test]
fn any_checkout_gives_the_same_bytes() {
    let source = "#include <cassert>\nnamespace { __global__ void k(int n) { assert(n); } }\nvoid f() { k<<<1, 1>>>(1); }";
    let [one, other] = [(); 2].map(|()| {
        let project = project(&[("kernels/k.cu", source)]);
        project
            .build(&format!(
                "dir={} archs=80",
                project.path("kernels").display()
            ))
            .succeeds(&[]);
        project.module()
    });
    assert!(one == other);
}

#[test]
fn one_job_means_one_process_and_the_cache_stays_capped() {
    let project = project(&[("a.cu", KERNEL), ("b.cu", "__global__ void other() {}")]);
    let wrapper = wrapper(
        &project,
        "mkdir $log.busy || exit 1; \"$@\"; rmdir $log.busy",
    );
    for (jobs, ours) in [("1", "8"), ("8", "1")] {
        let variables = [
            ("PTX_COMPILER_WRAPPER", &*wrapper),
            ("NUM_JOBS", jobs),
            ("PTX_JOBS", ours),
            ("PTX_CACHE_SIZE", "2K"),
        ];
        project
            .build_with("dir=. archs=80,90", &variables)
            .succeeds(&[]);
        assert!(
            ptx_tests::files_below(&project.path("../cache"))
                .iter()
                .map(|path| path.metadata().unwrap().len())
                .sum::<u64>()
                <= 2048
        );
    }
}

#[test]
#[ignore = "needs sccache and redis-server"]
fn sccache_shares_results_between_machines() {
    struct Server(std::process::Child);
    impl Drop for Server {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }
    let free_port = || {
        std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port()
            .to_string()
    };
    let serve = |command: &mut Command, port: &str| {
        let server = Server(command.stdout(std::process::Stdio::null()).spawn().unwrap());
        let is_up = || {
            std::net::TcpStream::connect(format!("127.0.0.1:{port}"))
                .inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(100)))
                .is_ok()
        };
        assert!((0..100).any(|_| is_up()));
        server
    };
    let port = free_port();
    let _redis = serve(
        Command::new("redis-server").args(["--bind", "127.0.0.1", "--save", "", "--port", &port]),
        &port,
    );
    let [first, second] = [0, 2].map(|hits| {
        let (project, own_port, endpoint) = (
            project(&[("k.cu", KERNEL)]),
            free_port(),
            format!("redis://127.0.0.1:{port}"),
        );
        let variables = [
            ("PTX_COMPILER_WRAPPER", "sccache"),
            ("SCCACHE_REDIS_ENDPOINT", &*endpoint),
            ("SCCACHE_SERVER_PORT", &*own_port),
        ];
        let _sccache = serve(
            Command::new("sccache")
                .envs(variables)
                .env("SCCACHE_START_SERVER", "1")
                .env("SCCACHE_NO_DAEMON", "1"),
            &own_port,
        );
        project
            .build_with("file=k.cu archs=80", &variables)
            .succeeds(&[]);
        let stats = Ran::of(Command::new("sccache").arg("--show-stats").envs(variables))
            .succeeds(&["redis"]);
        assert!(
            stats.lines().any(|line| line.split_whitespace().eq([
                "Cache",
                "hits",
                &hits.to_string()
            ])),
            "{stats}"
        );
        // sccache stores a result after it has answered.
        std::thread::sleep(std::time::Duration::from_secs(1));
        project.module()
    });
    assert!(first == second && first.interface.kernels[0].params[0].ty.is_some());
}
