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
#[ignore = "needs aarch64-linux-gnu-g++"]
fn an_object_for_aarch64() {
    // This names a section after the compiler's own macros for the relocation model.
    let model = r#"
        #define TEXT(a, b) #a #b
        #define NAME(a, b) ".model" TEXT(a, b)
        #define MODEL NAME(__PIC__, __PIE__)
        #ifdef PTX_CPU
        __attribute__((used, section(MODEL))) const int model = 1;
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

#[test]
fn what_a_cpu_lacks_is_named_with_the_way_out() {
    for (source, construct) in [
        (
            "\n__global__ void k() { asm(\"exit;\"); }",
            "k.cu(2): `asm` is inline PTX",
        ),
        (
            "#include <mma.h>\nusing namespace nvcuda;",
            "k.cu(2): `nvcuda` is for tensor cores",
        ),
        (
            "__global__ void __cluster_dims__(2, 1, 1) k() {}",
            "is for thread-block clusters",
        ),
        (
            "__global__ void k(cudaTextureObject_t t, float* x) { *x = tex1Dfetch<float>(t, 0); }",
            "is for textures",
        ),
    ] {
        project(&[("k.cu", source)])
            .build("file=k.cu archs=90 cpu")
            .fails(&[construct, "#ifndef PTX_CPU", "without `.cpu(true)`"]);
    }
}
