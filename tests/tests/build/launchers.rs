//! Host code: when it is compiled again, what Cargo is told, and what is refused.

use crate::*;

const BUILD: &str = "dir=kernels archs=80-real launchers";

const LAUNCHER: &str = r#"
#ifndef __CUDA_ARCH__
#include "host.h"
#else
#define HOST_VALUE 0
#endif
static __global__ void k(float* x) { *x += 1; }
extern "C" int launch(float* x) { if (x) k<<<1, 1>>>(x); return 10 + HOST_VALUE; }
"#;

const MAIN: &str = "extern \"C\" int launch(float*);\nint main() { return launch(nullptr); }\n";

/// Links a C++ program as the script's output tells Cargo to.
fn link(project: &Project, output: &str, compiler: &str) -> Ran {
    let mut linker = Command::new(compiler);
    linker
        .args(["main.cpp", "-o", "main", "-Wl,--gc-sections"])
        .current_dir(project.path(""));
    for line in output.lines() {
        if let Some(dir) = line.strip_prefix("cargo:rustc-link-search=native=") {
            linker
                .arg(format!("-L{dir}"))
                .arg(format!("-Wl,-rpath,{dir}"));
        } else if let Some(library) = line.strip_prefix("cargo:rustc-link-lib=") {
            let (kind, name) = library.split_once('=').unwrap_or(("", library));
            let exact = if kind.contains("+verbatim") { ":" } else { "" };
            if kind.contains("+whole-archive") {
                linker.arg(format!("-Wl,--whole-archive,-l{name},--no-whole-archive"));
            } else {
                linker.arg(format!("-l{exact}{name}"));
            }
        }
    }
    Ran::of(linker.args(["-ldl", "-lpthread", "-lrt"]))
}

fn exit_status(project: &Project, output: &str) -> i32 {
    link(project, output, "cc").succeeds(&[]);
    let status = Command::new(project.path("main")).status().unwrap();
    status.code().unwrap()
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn an_edit_of_host_code_is_linked_and_runs_no_ptxas() {
    let project = project(&[
        ("kernels/a.cu", LAUNCHER),
        ("kernels/host.h", "#define HOST_VALUE 1\n"),
        ("main.cpp", MAIN),
    ]);
    let wrapper = wrapper(&project, "echo $tool >> $log; exec \"$@\"");
    let build = |arguments: &str| {
        let ran = project.build_with(arguments, &[("PTX_COMPILER_WRAPPER", &wrapper)]);
        let status = exit_status(&project, &ran.succeeds(&[]));
        (status, take_log(&project))
    };
    assert_eq!(build(BUILD), (11, "cicc ptxas".into()));

    // The archives are not written again, except for one that was damaged.
    let mut archives = ptx_tests::files_below(&project.path("../out/ptx"));
    archives.retain(|path| path.extension().is_some_and(|end| end == "a"));
    archives.retain(|path| path.to_string_lossy().contains("libptx_host"));
    let damaged = archives.remove(0);
    std::fs::write(damaged, "damaged").unwrap();
    let date = |path: &std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    let dates = Vec::from_iter(archives.iter().map(date));
    assert_eq!(build(BUILD), (11, String::new()));
    assert!(!dates.is_empty() && archives.iter().map(date).eq(dates));

    project.edit("kernels/a.cu", "10 +", "20 +");
    assert_eq!(build(BUILD), (21, "cicc".into()));
    // Only the host's pass reads this header.
    project.edit("kernels/host.h", "1", "2");
    assert_eq!(build(BUILD), (22, String::new()));
    project.edit("kernels/a.cu", "+= 1", "+= 2");
    assert_eq!(build(BUILD), (22, "cicc ptxas".into()));

    let needed = || Ran::of(Command::new("readelf").arg("-d").arg(project.path("main"))).output;
    assert!(!needed().contains("libcudart"));
    assert_eq!(
        build(&format!("{BUILD} shared_cudart")),
        (22, String::new())
    );
    assert!(needed().contains("libcudart.so"));
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_launcher_defined_twice_and_wrong_host_code_are_named() {
    let project = project(&[
        ("kernels/a.cu", "extern \"C\" void launch() {}\n"),
        ("kernels/b.cu", "\nextern \"C\" void launch(int) {}\n"),
    ]);
    project.build(BUILD).fails(&[
        "the launcher `launch` is defined twice, at kernels/a.cu:1 for `a` and at kernels/b.cu:2 for `b`",
    ]);
    project.write(
        "kernels/b.cu",
        "#ifndef __CUDA_ARCH__\nint x = missing;\n#endif\n",
    );
    project
        .build(BUILD)
        .fails(&["kernels/b.cu does not compile for the host", "b.cu(2)"]);
    project.write(
        "kernels/b.cu",
        "#ifdef __CUDA_ARCH__\n__global__ void hidden() {}\n#endif\n",
    );
    project
        .build(BUILD)
        .fails(&["hidden", "put the `#if` inside the kernel's body"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn what_a_cross_build_lacks_is_named() {
    let project = project(&[("kernels/a.cu", KERNEL)]);
    let for_arm = ("TARGET", "aarch64-unknown-linux-gnu");
    let needs_compiler = "needs a C++ compiler for aarch64-unknown-linux-gnu";
    project
        .build_with(BUILD, &[for_arm, ("CXX", "no-such-compiler")])
        .fails(&[needs_compiler, "no-such-compiler was not found"]);
    project
        .build_with(BUILD, &[for_arm, ("NVCC_CCBIN", "g++")])
        .fails(&[needs_compiler, "is for x86_64"]);
    // The cross compiler is found by itself, but this toolkit has no runtime for that processor.
    project.build_with(BUILD, &[for_arm]).fails(&[
        "links the CUDA runtime for aarch64-unknown-linux-gnu",
        "`cuda-cross`",
    ]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_cross_build_takes_the_runtime_that_a_flag_names_and_its_program_runs() {
    const GCC: &str = "aarch64-linux-gnu-gcc";
    let source = "#include <cuda.h>\n#include <cuda_runtime_api.h>
        extern \"C\" int launch(float*) { return cuInit(0) + cudaPeekAtLastError(); }";
    let runtime =
        "int cudaPeekAtLastError() { return 3; } int cudaRuntimeGetVersion() { return 1; }";
    let project = project(&[("a.cpp", source), ("arm/r.c", runtime), ("main.cpp", MAIN)]);
    let script = format!("{GCC} -c r.c && ar crs libcudart_static.a r.o");
    Ran::of(
        Command::new("sh")
            .args(["-c", &script])
            .current_dir(project.path("arm")),
    )
    .succeeds(&[]);

    let for_arm = ("TARGET", "aarch64-unknown-linux-gnu");
    let arguments = "file=a.cpp archs=80-real launchers";
    let rustflags = format!("-L\x1fnative={}", project.path("arm").display());
    project
        .build_with(
            arguments,
            &[for_arm, ("CARGO_ENCODED_RUSTFLAGS", &rustflags)],
        )
        .succeeds(&[]);
    let output = project
        .build_with(&format!("{arguments} flag=-Larm"), &[for_arm])
        .succeeds(&[]);
    link(&project, &output, GCC).succeeds(&[]);
    let mut qemu = Command::new("qemu-aarch64");
    qemu.args(["-L", "/usr/aarch64-linux-gnu"])
        .arg(project.path("main"));
    // There is no driver for Arm here, which makes 34.
    assert_eq!(qemu.status().unwrap().code(), Some(34 + 3));
}

#[test]
#[cfg(unix)]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_toolkit_without_the_runtime_is_named() {
    let project = project(&[("kernels/a.cu", KERNEL)]);
    let real = nvcc().canonicalize().unwrap();
    let bin = real.parent().unwrap();
    let copy = project.path("../toolkit");
    fs::create_dir_all(copy.join("bin")).unwrap();
    for name in [
        "cudafe++",
        "fatbinary",
        "nvcc.profile",
        "ptxas",
        "../nvvm",
        "../include",
    ] {
        std::os::unix::fs::symlink(bin.join(name), copy.join("bin").join(name)).unwrap();
    }
    // nvcc would follow a link to itself back to the whole toolkit.
    Ran::of(Command::new("cp").arg(&real).arg(copy.join("bin"))).succeeds(&[]);
    project
        .build(&format!("{BUILD} toolkit_dir={}", copy.display()))
        .fails(&["libcudart_static.a was not found", "cuda-cudart"]);
}

/// A typed wrapper needs a GPU, but the function through which it calls does not.
#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn arguments_and_whole_results_pass_through_the_entry_for_wrappers() {
    let source = r#"
        struct Pair { double first; short second; };
        extern "C" long long sum(char small, const long long& large) { return small + large; }
        extern "C" Pair swap(Pair pair) { return {(double)pair.second, (short)pair.first}; }
        extern "C" int& last(int* values, float count) { return values[(int)count - 1]; }"#;
    let project = project(&[("kernels/a.cu", source)]);
    let output = project.build(BUILD).succeeds(&[]);
    let code = project.module().module.host.unwrap();
    let [sum, swap, last] = ["sum", "swap", "last"].map(|name| code.invoke_symbol(name));
    let main = format!(
        r#"struct Pair {{ double first; short second; }};
        extern "C" void {sum}(void**, void*), {swap}(void**, void*), {last}(void**, void*);
        int main() {{
            char small = 2; long long large = 1ll << 50, *to_large = &large, total = -1;
            void* terms[] = {{&small, &to_large}};
            {sum}(terms, &total);
            Pair pair = {{300, 7}}, swapped = {{}};
            void* pairs[] = {{&pair}};
            {swap}(pairs, &swapped);
            int values[3], *start = values, *end = nullptr; float count = 3;
            void* range[] = {{&start, &count}};
            {last}(range, &end);
            return (total == large + 2) + 2 * (swapped.first == 7 && swapped.second == 300)
                + 4 * (end == values + 2);
        }}"#
    );
    project.write("main.cpp", main);
    assert_eq!(exit_status(&project, &output), 7);
}

/// No stream is captured here, so the guard must refuse each of these before it reaches a driver.
#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn in_a_capture_the_guard_sees_every_kind_of_work() {
    let source = r#"
        __global__ void k() {}
        cudaError_t cudaMemcpyOfMine(int) { return cudaSuccess; }
        extern "C" void work(int kind) {
            cudaLaunchConfig_t config = {};
            cudaArray_t array = nullptr;
            switch (kind) {
            case 0: k<<<1, 1>>>(); break;
            case 1: cudaLaunchKernelEx(&config, k); break;
            case 2: cudaMemset(nullptr, 0, 0); break;
            case 3: cudaMemcpyPeerAsync(nullptr, 0, nullptr, 0, 0); break;
            case 4: cudaMemcpy2DToArrayAsync(array, 0, 0, nullptr, 0, 0, 0, cudaMemcpyDefault); break;
            case 5: cudaGraphLaunch(nullptr, cudaStreamPerThread); break;
            case 6: cudaLaunchHostFunc(nullptr, nullptr, nullptr); break;
        #if CUDART_VERSION >= 13000
            case 7: cudaMemcpy3DBatchAsync(0, nullptr, 0, nullptr); break;
        #else
            case 7: cudaMemcpy3DPeer(nullptr); break;
        #endif
            default: cudaMemcpyOfMine(0);
            }
        }"#;
    let project = project(&[("kernels/a.cu", source)]);
    for stream in ["legacy", "per-thread"] {
        let build = format!("{BUILD} flag=--default-stream={stream}");
        let output = project.build(&build).succeeds(&[]);
        let code = project.module().module.host.unwrap();
        let guard = code.guard_symbol();
        let work = code.invoke_symbol("work");
        let main = format!(
            r#"extern "C" void {work}(void**, void*);
            extern "C" int {guard}(void (*)(void**, void*), void**, void*, bool, char*, unsigned long);
            int main() {{
                int kind = 0;
                void* arguments[] = {{&kind}};
                while (kind < 9 && {guard}({work}, arguments, nullptr, true, nullptr, 0) == -2) kind++;
                return kind;
            }}"#
        );
        project.write("main.cpp", main);
        assert_eq!(exit_status(&project, &output), 8);
    }
}
