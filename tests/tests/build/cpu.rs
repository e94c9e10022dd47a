//! The objects that `.cpu(true)` compiles, and the sources that it refuses.

use crate::*;

const SOURCE: &str = r#"#include <stdio.h>
__device__ float table[4];
extern "C" __global__ void k(char c, float* x) {
    __shared__ float s[8];
    s[c] = *x;
    __syncthreads();
    x[threadIdx.x] = s[1] * table[c] + 2;
    printf("!?");
}
"#;

/// What a tool of binutils prints for the object that these options give.
fn inspect_object(project: &Project, options: &str, tool: &str) -> String {
    let output = project
        .build(&format!("file=k.cu archs=80 cpu {options}"))
        .succeeds(&["parameter_bytes: 16, static_shared_bytes: Some(32)"]);
    let object = output
        .lines()
        .find_map(|line| line.strip_prefix("object "))
        .unwrap();
    let mut words = tool.split(' ');
    Ran::of(Command::new(words.next().unwrap()).args(words).arg(object)).succeeds(&[])
}

#[test]
#[cfg(target_arch = "x86_64")]
fn each_option_shows_in_the_object() {
    let project = project(&[("k.cu", SOURCE)]);

    let uses_fma = |options| inspect_object(&project, options, "objdump -d").contains("vfmadd");
    assert!(!uses_fma(""));
    assert!(uses_fma("cpu_name=haswell"));
    assert!(uses_fma("cpu_features=+fma"));
    assert!(!uses_fma("cpu_features=+fma flag=--fmad=false"));
    assert!(!uses_fma("cpu_name=haswell cpu_features=-fma"));

    let relocations = |options| inspect_object(&project, options, "readelf -r");
    assert!(relocations("cpu_relocation=Static").contains("R_X86_64_32"));
    assert!(relocations("").contains("TLSLD"));
    assert!(relocations("cpu_relocation=BigPie").contains("TPOFF32"));

    let exported = inspect_object(&project, "cpu_prefix=mine_", "nm -g --defined-only");
    assert_eq!(exported.lines().count(), 2, "{exported}");
    assert!(
        exported.lines().all(|line| line.contains(" mine_k_")),
        "{exported}"
    );
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "needs aarch64-linux-gnu-g++")]
fn an_object_for_aarch64() {
    // This names a section after the compiler's own macros for the relocation model.
    let model = r#"
        #define TEXT(a, b) #a #b
        #define NAME(a, b) ".model" TEXT(a, b)
        #define MODEL NAME(__PIC__, __PIE__)
        #ifdef PTX_CPU
        __attribute__((used, section(MODEL))) __device__ const int model = 1;
        #endif
    "#;
    let project = project(&[("k.cu", &format!("{SOURCE}{model}"))]);
    for (relocation, section) in [
        ("SmallPic", ".model1__PIE__"),
        ("BigPic", ".model2__PIE__"),
        ("SmallPie", ".model11"),
        ("BigPie", ".model22"),
    ] {
        let options = format!(
            "cpu_target=aarch64-unknown-linux-gnu cpu_name=neoverse-n1 cpu_features=+sve \
             cpu_relocation={relocation}"
        );
        let headers = inspect_object(&project, &options, "readelf -hSW");
        assert!(headers.contains("AArch64"), "{headers}");
        assert!(headers.contains(section), "{headers}");
        assert!(project.module().module.cpu.is_none());
    }
}

/// Builds `k.cu` for the CPU, and asserts one error with these pieces and the ways out.
#[track_caller]
fn assert_refused(source: &str, pieces: &[&str]) {
    let ways_out = ["gpu_only", "#ifndef PTX_CPU", "without `.cpu(true)`"];
    let output = project(&[("k.cu", source)])
        .build("file=k.cu archs=90-real cpu")
        .fails(&[pieces, &ways_out].concat());
    assert_eq!(output.matches("error").count(), 1, "{output}");
}

#[test]
fn what_a_cpu_lacks_is_named_with_the_way_out() {
    assert_refused(
        "\n__device__ void f() { asm(\"exit;\"); }\n\
         __global__ void k() { f(); } __global__ void fine() {}",
        &["k.cu(2): `asm` is inline PTX, which a CPU cannot run\n    needed by `k`\n"],
    );
    assert_refused(
        "__global__ void __cluster_dims__(2, 1, 1) k() {}",
        &["is for thread-block clusters"],
    );
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn what_a_cpu_lacks_of_the_toolkits_libraries_is_named() {
    assert_refused(
        "extern \"C\" __global__ void k(cudaTextureObject_t t, float* x) {\
         *x = tex1Dfetch<float>(t, 0); }",
        &["`tex1Dfetch` is for textures", "needed by `k`"],
    );
    assert_refused(
        "__global__ void k(cudaGraphConditionalHandle h) {} __global__ void t(cudaTextureDesc d) {}",
        &[
            "`cudaGraphConditionalHandle` is for graphs",
            "`cudaTextureDesc` is for textures",
        ],
    );
    assert_refused(
        "#include <mma.h>\nusing namespace nvcuda;\n\
         using Tile = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;\n\
         __global__ void k(float* x) { Tile tile; *x = tile.x[0]; }",
        &["k.cu(3): `wmma` is for tensor cores"],
    );
    assert_refused(
        "#include <cub/warp/warp_reduce.cuh>\n\
         __global__ void k(int* x) { *x = sizeof(cub::WarpReduce<int>); }",
        &["k.cu(2): `cub` is from CUB"],
    );
    assert_refused(
        "#include <cooperative_groups.h>\n\
         __global__ void k() { cooperative_groups::this_grid().sync(); }",
        &["a barrier for the whole grid"],
    );
    let source = "#include <cuda_fp4.h>\n__global__ void k(int* x) { *x = sizeof(__nv_fp4_e2m1); }";
    project(&[("k.cu", source)])
        .build("file=k.cu archs=90-real cpu")
        .fails(&[
            "The CPU target does not provide <cuda_fp4.h>",
            "__nv_fp4_e2m1",
        ]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_kernel_without_code_for_the_cpu_is_reported_unless_that_is_meant() {
    let source = "__global__ void kept() {}\n#ifndef PTX_CPU\n__global__ void left() {}\n#endif\n";
    let project = project(&[("k.cu", source)]);
    let warning = "warning=k.cu has code for the GPU but none for the CPU for `left`;";
    project.build("file=k.cu archs=80 cpu").succeeds(&[warning]);
    let output = project
        .build("file=k.cu archs=80 cpu_gpu_only=l*")
        .succeeds(&["\"kept\""]);
    assert!(!output.contains("warning="), "{output}");
}

/// A kernel that writes the macro `V`.
const VALUE: &str = "#include <v.h>\nextern \"C\" __global__ void k(int* x) { *x = V; }\n";

/// The object that a successful build printed.
fn object_of(ran: Ran) -> String {
    let output = ran.succeeds(&[]);
    let path = output.lines().find_map(|line| line.strip_prefix("object "));
    path.unwrap().to_owned()
}

#[track_caller]
fn assert_writes(ran: Ran, value: u32) {
    let code = Ran::of(Command::new("objdump").arg("-d").arg(object_of(ran)));
    code.succeeds(&[&format!("${value:#x},")]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn char_has_the_sign_that_it_has_on_the_gpu() {
    let source = "__global__ void k(int* x) { *x = 1000 + char(-1); }";
    let project = project(&[("k.cu", source)]);
    let arguments = "file=k.cu archs=80-real cpu prebuilt=prebuilt";
    let build = || project.build_with(arguments, &[("CXXFLAGS", "-funsigned-char")]);
    assert_writes(build(), 999);
    project.vendor(arguments, &[]);
    assert_writes(build(), 999);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_object_follows_headers_variables_and_option_files() {
    let default = "#ifndef V\n#define V 1001\n#endif\n";
    let project = project(&[("k.cu", VALUE), ("a/other.h", ""), ("b/v.h", default)]);
    let build = |variables: &[_]| {
        project.build_with("file=k.cu archs=80-real cpu flag=-Ia flag=-Ib", variables)
    };
    assert_writes(build(&[]), 1001);
    assert_writes(build(&[("NVCC_APPEND_FLAGS", "-DV=1002")]), 1002);
    for value in [1003, 1004] {
        project.write("options", format!("-DV={value}"));
        assert_writes(
            build(&[("NVCC_PREPEND_FLAGS", "-Xcompiler @options")]),
            value,
        );
    }
    project.write("a/v.h", "#define V 1005\n");
    assert_writes(build(&[]), 1005);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_bundle_gives_the_cpu_nvccs_macros_without_a_toolkit() {
    let header = "#define V (FROM_A_LIST + __CUDA_ARCH__ + (__CUDACC_VER_MAJOR__ >= 12))\n";
    let project = project(&[("k.cu", VALUE), ("inc/v.h", header)]);
    let arguments = "file=k.cu archs=80-real cpu prebuilt=prebuilt \
                     flag=--include-path=inc flag=-DA,FROM_A_LIST=1000";
    project.vendor(arguments, &[]);
    assert_writes(project.build_with(arguments, &[("NVCC", "missing")]), 1801);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_fork_with_the_same_prefix_and_names_links_beside_its_original() {
    // The header's variable exists once in each module, so the second sum starts at 0 too.
    let header = |value| format!("__device__ int sum;\n#define V (sum += {value})");
    let projects = [1, 2].map(|value| project(&[("k.cu", VALUE), ("v.h", &header(value))]));
    let mut link = Command::new("cc");
    let mut main = String::from(
        "#include <stdio.h>\n\
         struct Block { void** arguments; unsigned grid[3], size[3], index[3]; };\n\
         struct Table { void (**kernels)(struct Block*, unsigned, _Bool); };\n\
         int main() { int x, *pointer = &x; void* slot = &pointer;\n\
         struct Block block = {&slot, {1, 1, 1}, {1, 1, 1}};\n",
    );
    for project in &projects {
        link.arg(object_of(
            project.build("file=k.cu archs=80-real include=. cpu_prefix=same_"),
        ));
        let table = project.module().module.cpu.unwrap().table;
        main += &format!(
            "extern struct Table {table}; {table}.kernels[0](&block, 0, 0); printf(\"%d;\", x);\n"
        );
    }
    projects[0].write("../main.c", main + "}");
    let program = projects[0].path("../main");
    Ran::of(
        link.arg(program.with_extension("c"))
            .arg("-o")
            .arg(&program),
    )
    .succeeds(&[]);
    Ran::of(&mut Command::new(program)).succeeds(&["1;2;"]);
}

/// PATH for a machine that has all of this one's programs but Clang.
fn path_without_clang(project: &Project) -> String {
    let links = project.path("../bin");
    fs::create_dir(&links).unwrap();
    for dir in std::env::split_paths(&std::env::var_os("PATH").unwrap()) {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            let link = links.join(entry.file_name());
            if !entry.file_name().to_string_lossy().contains("clang") && !link.is_symlink() {
                std::os::unix::fs::symlink(entry.path(), link).unwrap();
            }
        }
    }
    links.display().to_string()
}

/// The compiler's own note in an object.
fn producer_of(ran: Ran) -> Ran {
    let object = object_of(ran);
    Ran::of(Command::new("readelf").args(["-p", ".comment", &object]))
}

#[test]
fn gcc_never_compiles_for_the_cpu() {
    let project = project(&[("k.cu", KERNEL)]);
    let arguments = "file=k.cu archs=80-real cpu";
    producer_of(project.build_with(arguments, &[("CXX", "g++")])).succeeds(&["clang version"]);

    let path = path_without_clang(&project);
    let no_downloads = project.path("../downloads").display().to_string();
    let variables = [
        ("CXX", "g++"),
        ("PATH", &path),
        ("XDG_CACHE_HOME", &no_downloads),
        ("PTX_FETCH_TOOLKIT", ""),
    ];
    project.build_with(arguments, &variables).succeeds(&[
        "warning=`.cpu(true)` needs Clang",
        "cargo ptx install --clang",
        &format!("rerun-if-changed={path}\n"),
        &format!(
            "rerun-if-changed={}",
            project.path("../cache/toolkits/ziglang").display()
        ),
    ]);
    assert!(project.module().module.cpu.is_none());
    assert_eq!(project.module().targets(), "sm_80");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn clang_is_fetched_where_the_toolkit_may_be() {
    let project = project(&[("k.cu", SOURCE)]);
    let path = path_without_clang(&project);
    let no_downloads = project.path("../downloads").display().to_string();
    let build = |consent| {
        let variables = [
            ("PATH", &*path),
            ("XDG_CACHE_HOME", &no_downloads),
            ("PTX_FETCH_TOOLKIT", consent),
        ];
        project.build_with("file=k.cu archs=80-real cpu", &variables)
    };
    build("13.0").succeeds(&["warning=downloaded Clang"]);
    producer_of(build("")).succeeds(&["clang version 22"]);
}
