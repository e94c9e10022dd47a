//! Which definition each name reaches, in programs that rustc links from several crates.

use crate::*;
use ptx_tests::{files_below, project::stand_in_driver};
use std::path::Path;

const OPTIONS: &str = "archs=80-real launchers";

/// rustc's own choice, and GNU's linker, which never goes back to an earlier archive.
pub(crate) const LINKERS: [&[&str]; 2] = [&[], &["-Clink-arg=-fuse-ld=bfd"]];

/// A library, as Cargo would compile it after its build script.
pub(crate) struct Crate {
    pub(crate) name: &'static str,
    pub(crate) project: Project,
    pub(crate) instructions: String,
}

impl Crate {
    fn with_ptx(name: &'static str, files: &[(&str, &str)], arguments: &str) -> Self {
        let project = project(files);
        let built = project.build_with(arguments, &[("CARGO_PKG_NAME", name)]);
        Self {
            name,
            instructions: built.succeeds(&[]),
            project,
        }
    }

    /// It links the C in `source`, or the C++ if that has `extern "C"`, as the library `kind=library`.
    fn without_ptx(name: &'static str, source: &str, kind: &str, library: &str) -> Self {
        let project = project(&[("own.c", source)]);
        let language = if source.contains("\"C\"") { "c++" } else { "c" };
        let script = format!("cc -x {language} -fPIC -c own.c && ar crs lib{library}.a own.o");
        Ran::of(
            Command::new("sh")
                .args(["-c", &script])
                .current_dir(project.path("")),
        )
        .succeeds(&[]);
        let dir = project.path("");
        let instructions = format!(
            "cargo:rustc-link-search=native={}\ncargo:rustc-link-lib={kind}={library}",
            dir.display()
        );
        Self {
            name,
            project,
            instructions,
        }
    }

    /// The symbol by which a checked declaration reaches a launcher.
    pub(crate) fn symbol(&self, launcher: &str) -> String {
        let mut modules = self.project.modules().into_iter();
        let found = modules.find(|built| {
            let mut launchers = built.interface.launchers.iter();
            launchers.any(|known| known.item.name == launcher && known.item.problem.is_none())
        });
        found
            .expect(launcher)
            .module
            .host
            .unwrap()
            .private_symbol(launcher)
    }

    fn values_of(&self, key: &str) -> impl Iterator<Item = &str> {
        let start = format!("cargo:rustc-link-{key}=");
        self.instructions
            .lines()
            .filter_map(move |line| line.strip_prefix(&start))
    }

    /// Compiles a library whose `values` calls each of `symbols`.
    pub(crate) fn compile(&self, symbols: &[&str], dependencies: &[&Self]) {
        let mut text = String::from_iter(
            dependencies
                .iter()
                .map(|each| format!("use {} as _;", each.name)),
        );
        text += "#[inline(never)] pub fn values() -> Vec<i32> { vec![";
        for symbol in symbols {
            text += &format!(
                "{{ unsafe extern \"C\" {{ #[link_name = {symbol:?}] safe fn f() -> i32; }} f() }},"
            );
        }
        self.project.write("lib.rs", text + "] }");
        let mut command = rustc(&self.project, &[&[self], dependencies].concat());
        command.args(["lib.rs", "--crate-type=lib", "--crate-name", self.name]);
        command.args(self.values_of("lib").map(|library| format!("-l{library}")));
        Ran::of(&mut command).succeeds(&[]);
    }
}

fn rustc(project: &Project, crates: &[&Crate]) -> Command {
    let mut command = Command::new("rustc");
    command.arg("--edition=2024").current_dir(project.path(""));
    for each in crates {
        command
            .arg("-L")
            .arg(each.project.path(""))
            .args(["--extern", each.name]);
        command.args(each.values_of("search").map(|dir| format!("-L{dir}")));
    }
    command
}

/// Links a program that prints each crate's values.
pub(crate) fn program(crates: &[&Crate], flags: &[&str]) -> Command {
    let project = &crates[0].project;
    let calls = String::from_iter(
        crates
            .iter()
            .map(|each| format!("{}::values(),", each.name)),
    );
    project.write(
        "main.rs",
        format!("fn main() {{ print!(\"{{:?}}\", [{calls}]) }}"),
    );
    Ran::of(rustc(project, crates).arg("main.rs").args(flags)).succeeds(&[]);
    Command::new(project.path("main"))
}

#[track_caller]
pub(crate) fn assert_prints(program: &mut Command, expected: &str) {
    assert_eq!(Ran::of(program).succeeds(&[]), expected);
}

/// Defines a name of each kind, all of which give `VALUE`.
const NAMESAKES: &str = r#"
    template <class T> __attribute__((noinline)) int launch(T*) { return VALUE; }
    struct Base { int value; __attribute__((noinline)) Base() : value(VALUE) {} };
    inline int& counter() { static int count = VALUE; return count; }
    int variable = VALUE;
    int helper() { return VALUE; }
    #ifdef __CUDACC__
    extern "C" __global__ void write(int* x) { *x = VALUE; }
    #endif
    extern "C" int RUN() { return (((launch((float*)0) * 10 + Base().value) * 10 + counter()) * 10 + variable) * 10 + helper(); }"#;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn each_build_and_each_crate_reaches_its_own_definitions() {
    let exported = r#"
        extern "C" { int gemm() { return 1; } int only_here() { return 7; } int shared = 8; }
        extern "C" __attribute__((weak)) int hook() { return 0; }
        extern "C" int hooked() { return hook(); }
        namespace n { struct Error { virtual int code() const; }; }
        int n::Error::code() const { return 5; }
        void fail() { throw n::Error(); }
        thread_local int per_thread = shared;"#;
    // Only a forwarder brings it in, by when GNU's linker has read the other crates.
    let late = r#"extern "C" { int below(); extern thread_local int one; int late() { return below() + one; } }"#;
    let files = [
        ("a.cu", NAMESAKES),
        ("b.cpp", NAMESAKES),
        ("exported.cpp", exported),
        ("late.cpp", late),
    ];
    let arguments = format!(
        "file=a.cu define=VALUE=1 define=RUN=run {OPTIONS} then \
         file=b.cpp file=exported.cpp file=late.cpp define=VALUE=2 define=RUN=run_b {OPTIONS}"
    );
    let up = Crate::with_ptx("up", &files, &arguments);
    let below = "thread_local int one = 1; extern \"C\" int below() { return 3; }";
    let base = Crate::without_ptx("base", below, "static", "base");
    base.compile(&[], &[]);
    let checked = ["run", "run_b", "gemm", "hook", "hooked"].map(|name| up.symbol(name));
    up.compile(&checked.each_ref().map(String::as_str), &[&base]);

    let arguments =
        format!("file=a.cu define=VALUE=3 define=RUN=run {OPTIONS} host_compiler=clang++");
    let other = Crate::with_ptx("other", &files, &arguments);
    other.compile(&[&other.symbol("run")], &[]);

    let own = r#"
        namespace n { struct Error { virtual int code() const; }; }
        void fail();
        extern thread_local int per_thread;
        extern "C" {
        extern int shared;
        int gemm() { return 2; }
        int hook() { return 6; }
        int read() { return shared * 10 + per_thread; }
        int caught() { try { fail(); } catch (n::Error&) {} return (new n::Error)->code(); }
        }"#;
    for kind in ["dylib", "static"] {
        let down = Crate::without_ptx("down", own, kind, "own");
        down.compile(
            &["gemm", "only_here", "read", "caught", "late"],
            &[&up, &base],
        );
        for flags in LINKERS {
            let expected = "[[11111, 22222, 1, 6, 6], [33333], [2, 7, 88, 5, 4], []]";
            assert_prints(&mut program(&[&up, &other, &down, &base], flags), expected);
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn with_lld_a_dependency_keeps_its_own_function_too() {
    let source = r#"extern "C" { int gemm() { return 1; } int only_here() { return 7; } }"#;
    let mut down = Crate::with_ptx(
        "down",
        &[("a.cpp", source)],
        &format!("file=a.cpp {OPTIONS}"),
    );
    let up = Crate::without_ptx("up", "int gemm() { return 2; }", "dylib", "own");
    up.compile(&["gemm"], &[]);
    for flags in LINKERS {
        let variables = [
            ("CARGO_PKG_NAME", "down"),
            ("RUSTC", "rustc"),
            ("CARGO_ENCODED_RUSTFLAGS", &flags.concat()),
        ];
        let built = down
            .project
            .build_with(&format!("file=a.cpp {OPTIONS}"), &variables);
        down.instructions = built.succeeds(&[]);
        down.compile(&[&down.symbol("gemm"), "only_here"], &[&up]);
        // GNU's linker cannot be told to read a library last, so there only the link is tested.
        let expected = if flags.is_empty() {
            "[[1, 7], [2]]"
        } else {
            "[[1, 7], "
        };
        Ran::of(&mut program(&[&down, &up], flags)).succeeds(&[expected]);
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn plain_files_are_linked_as_from_nvcc_unless_they_have_no_effect() {
    let registry = r#"
        #ifdef __CUDACC__
        #error
        #endif
        struct float3 { char x; };
        static int min(int a, int b) { return a < b ? a : b; }
        extern "C" int twice(int);
        int registered = 0;
        __attribute__((weak)) int tile() { return 16; }
        extern "C" int count() { return registered; }
        extern "C" int tile_size() { return tile(); }
        extern "C" int from_c() { return twice(min(sizeof(float3), 99)); }"#;
    let unused = "#include <iostream>\nint missing();\n__attribute__((used, retain)) int unused() { return missing(); }";
    let files = [
        ("registry.cpp", registry),
        (
            "plugin.cu",
            "extern int registered; static int once = ++registered;",
        ),
        ("tile.cc", "int tile() { return 64; }"),
        (
            "sum.c",
            "int common; void set(); int twice(int class) { set(); return sizeof('a') / common * class; }",
        ),
        ("set.c", "int common; void set() { common = 2; }"),
        ("unused.cu", unused),
    ];
    let named = String::from_iter(files.iter().map(|(name, _)| format!("file={name} ")));
    let only = Crate::with_ptx(
        "only",
        &files,
        &format!("{named} flag=-std=c++17 flag=-Xcompiler=-fcommon {OPTIONS}"),
    );
    let symbols = ["count", "tile_size", "from_c"].map(|name| only.symbol(name));
    only.compile(&[&symbols[0], &symbols[1], &symbols[2]], &[]);
    for flags in LINKERS {
        assert_prints(&mut program(&[&only], flags), "[[1, 64, 2]]");
    }

    only.project.write("second.cpp", "int registered = 5;");
    let with_rival =
        format!("{named} file=second.cpp flag=-std=c++17 flag=-Xcompiler=-fcommon {OPTIONS}");
    let built = only
        .project
        .build_with(&with_rival, &[("CARGO_PKG_NAME", "only")]);
    built.fails(&["`plugin` uses `registered`, which both `registry` and `second` define"]);
    only.project
        .build("file=sum.c archs=80-real")
        .fails(&["`.launchers(true)`"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_call_of_the_driver_links_and_starts_without_one() {
    let source = r#"
        #include <cuda.h>
        static int count = -1;
        static int started = cuInit(0), status = started + cuDeviceGetCount(&count);
        extern "C" int devices() { return status ? -status : count; }
        extern "C" int too_new() { return cuTexRefSetMipmapLevelBias(0, 0); }"#;
    let only = Crate::with_ptx(
        "only",
        &[("a.cpp", source)],
        &format!("file=a.cpp {OPTIONS}"),
    );
    only.compile(&[&only.symbol("devices"), &only.symbol("too_new")], &[]);
    let mut program = program(&[&only], &[]);
    let dir = stand_in_driver(&[]);
    assert_prints(program.env("LD_LIBRARY_PATH", dir.path()), "[[2, 36]]");
    // The loader stops at a damaged file, so a real driver is not found either.
    fs::write(dir.path().join("libcuda.so.1"), "").unwrap();
    assert_prints(&mut program, "[[-68, 34]]");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn each_crate_gets_the_runtime_that_it_was_built_for_or_an_error() {
    let source = r#"
        #include <cuda_runtime_api.h>
        #include <dlfcn.h>
        #include <string.h>
        extern "C" int is_real() { return !strcmp(cudaGetErrorName(cudaSuccess), "cudaSuccess"); }
        extern "C" int is_shared() {
            Dl_info place;
            return dladdr(cudaGetErrorName(cudaSuccess), &place) && strstr(place.dli_fname, "libcudart.so");
        }"#;
    let real_dir = nvcc().parent().unwrap().join("../lib");
    let crates = [("fixed", ""), ("shared", "shared_cudart")].map(|(name, option)| {
        let built = Crate::with_ptx(
            name,
            &[("a.cpp", source)],
            &format!("file=a.cpp {OPTIONS} {option}"),
        );
        built.compile(&[&built.symbol("is_real"), &built.symbol("is_shared")], &[]);
        built
    });
    let [mut fixed, mut shared] = crates;
    // The link needs nothing of the toolkit, which may be gone by then.
    for each in [&mut fixed, &mut shared] {
        let own_dir = each.project.path("../out/ptx");
        each.instructions = format!("cargo:rustc-link-search=native={}", own_dir.display());
    }

    // A program that needs the shared runtime may use it for all its crates.
    for flags in LINKERS {
        let mut program = program(&[&fixed, &shared], flags);
        Ran::of(program.env("LD_LIBRARY_PATH", &real_dir)).succeeds(&["[[1, ", "[1, 1]]"]);
    }

    let older = r#"
        const char* cudaGetErrorName(int e) { return "older"; }
        int cudaRuntimeGetVersion(int* version) { *version = 11080; return 0; }
        void cudaGetLastError() {} void cudaGetErrorString() {}
        void cudaStreamIsCapturing() {} void cudaGetKernel() {}
        int is_older() { return *cudaGetErrorName(0) == 'o'; }"#;
    let older = Crate::without_ptx("older", older, "static", "cudart_static");
    older.compile(&["is_older"], &[&fixed]);
    for flags in LINKERS {
        Ran::of(&mut program(&[&older, &fixed], flags)).fails(&["the runtime of CUDA 11"]);
    }

    // An older runtime of the same major version would leave newer fields of its structs unset.
    let header =
        "#include_next <cuda_runtime_api.h>\n#undef CUDART_VERSION\n#define CUDART_VERSION 13990";
    let files = [("a.cpp", source), ("newer/cuda_runtime_api.h", header)];
    let newer = Crate::with_ptx(
        "newer",
        &files,
        &format!("file=a.cpp flag=-Xcompiler=-Inewer {OPTIONS}"),
    );
    newer.compile(&[&newer.symbol("is_real")], &[]);
    Ran::of(&mut program(&[&newer], &[])).fails(&["compiled with CUDA 13.99 are linked with"]);

    // Code that links no runtime itself shares the launchers'.
    let plain = "const char* cudaGetErrorName(int); int first() { return *cudaGetErrorName(0); }";
    let plain = Crate::without_ptx("plain", plain, "static", "plain");
    plain.compile(&["first"], &[&fixed]);
    assert_prints(
        &mut program(&[&plain, &fixed], LINKERS[1]),
        "[[99], [1, 0]]",
    );
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_cpp_library_is_chosen_as_by_the_cc_crate() {
    let source =
        "extern \"C\" int caught() { try { throw 5; } catch (int value) { return value; } }";
    let arguments = format!("file=a.cpp {OPTIONS}");
    let mut only = Crate::with_ptx("only", &[("a.cpp", source)], &arguments);
    let for_target = format!("CXXSTDLIB_{}", env!("TARGET").replace('-', "_"));
    let fixed = "static:-bundle,+verbatim=libstdc++.a";
    for (variables, expected) in [
        (&[("CXXSTDLIB", "")][..], None),
        (&[("CXXSTDLIB", "other"), (&for_target, "c++")], Some("c++")),
        (&[("HOST_CXXSTDLIB", "dylib=c++")], Some("dylib=c++")),
        (&[("CXXSTDLIB_STATIC", "1")], Some(fixed)),
        (&[("CXXSTDLIB", "static=stdc++")], Some(fixed)),
    ] {
        only.instructions = only.project.build_with(&arguments, variables).succeeds(&[]);
        let chosen = only
            .values_of("lib")
            .find(|library| !library.contains("ptx_"));
        assert_eq!(chosen, expected, "{variables:?}");
    }
    only.compile(&[&only.symbol("caught")], &[]);
    assert_prints(&mut program(&[&only], LINKERS[1]), "[[5]]");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn debug_information_names_its_own_checkout_and_keeps_its_side_files() {
    let arguments =
        format!("file=a.cpp {OPTIONS} flag=-g flag=-Xcompiler=-gsplit-dwarf,--coverage");
    let [first, second] = [(); 2].map(|()| project(&[("a.cpp", "int one() { return 1; }")]));
    let cache = first.path("../cache");
    let build = |project: &Project| {
        let variables = [("PTX_CACHE_DIR", cache.to_str().unwrap())];
        project.build_with(&arguments, &variables).succeeds(&[]);
        files_below(&project.path("../out"))
    };
    build(&first);
    build(&second);
    fs::remove_dir_all(second.path("../out")).unwrap();
    let written = build(&second);
    let with_ending = |ending: &'static str| {
        written
            .iter()
            .filter(move |path| path.to_str().unwrap().ends_with(ending))
    };
    assert!(with_ending(".dwo").count() > 0 && with_ending(".gcno").count() > 0);
    let object = fs::read(with_ending("host0.o").next().unwrap()).unwrap();
    let names = |dir: &Path| String::from_utf8_lossy(&object).contains(dir.to_str().unwrap());
    assert!(names(&second.path("../out/ptx")) && !names(&first.path("../")));
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn another_files_device_variable_needs_relocatable() {
    let declarations = "namespace n { extern __constant__ int table[4]; } extern __device__ int x;";
    let project = project(&[]);
    for (code, options, is_refused) in [
        (
            "__global__ void k(int* out) { *out = n::table[1]; }",
            "flag=-w",
            true,
        ),
        (
            "void set(int* from) { cudaMemcpyToSymbol(n::table, from, 4); }",
            "launchers",
            true,
        ),
        (
            "__global__ void k(int* table) { *table = threadIdx.x; }",
            "device_debug",
            false,
        ),
    ] {
        project.write("a.cu", format!("{declarations}\n{code}\n"));
        let built = project.build(&format!("file=a.cu archs=80-real {options}"));
        if is_refused {
            built.fails(&["a.cu uses", "`n::table`", "`.relocatable(true)`"]);
        } else {
            built.succeeds(&[]);
        }
    }
}
