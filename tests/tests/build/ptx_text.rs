//! The text that `ptx_text` makes of a module.

use crate::*;
use ptx_manifest::readers::{cubin, ptx};

/// Each kernel gets a part, and the parts all have the same names for strings, functions, shared
/// memory and tables. Two copies of `table` would not fit into constant memory.
const PARTS: &str = r#"
#include <cstdio>
#define TEN(x) x x x x x x x x x x
#define BALLAST TEN(TEN(TEN((void)0;))) TEN(_Pragma("unroll") for (int i = 0; i < 1; i++);)
__constant__ const int table[10000] = {1, 2, 3};
__device__ int total;
extern __shared__ float tile[];
__device__ __noinline__ float2 twice(float x) { return {tile[threadIdx.x] + x, sinf(x)}; }
#define KERNEL(name) extern "C" __global__ void name(float* x, int i) { \
    BALLAST BALLAST printf(#name); *x = twice(*x).y + table[i]; }
KERNEL(aa)
KERNEL(bb)
extern "C" __global__ void count() { total++; }
"#;

fn text_of(project: &Project) -> String {
    let file = project.module().module.ptx_text_file();
    fs::read_to_string(project.path("../out/ptx").join(file)).unwrap()
}

/// The bytes of the string that a kernel refers to.
fn string_in<'a>(text: &'a str, kernel: &str) -> &'a str {
    let (_, body) = text.split_once(&format!(".entry {kernel}(")).unwrap();
    let (name, _) = body[body.find("$str").unwrap()..].split_once(';').unwrap();
    let (_, definition) = text.split_once(&format!(" {name}[3] = {{")).unwrap();
    definition.split_once('}').unwrap().0
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_split_files_text_is_one_module_and_survives_a_bundle() {
    let project = project(&[("k.cu", PARTS)]);
    let arguments = "file=k.cu archs=80-real,86-real split ptx_text prebuilt=prebuilt";
    project.vendor(arguments, &[]);
    assert_eq!(project.module().module.parts.len(), 3);
    let text = text_of(&project);
    assert_eq!(
        ptx::read(text.as_bytes()).unwrap().target.to_string(),
        "compute_80"
    );
    assert!(string_in(&text, "aa").starts_with("97, 97"));
    assert!(string_in(&text, "bb").starts_with("98, 98"));

    project.write("../whole.ptx", &text);
    let mut ptxas = Command::new(nvcc().with_file_name("ptxas"));
    ptxas.args(["-arch=sm_80", "-Werror", "whole.ptx", "-o", "whole.cubin"]);
    Ran::of(ptxas.current_dir(project.path("../"))).succeeds(&[]);
    let assembled = cubin::read(&fs::read(project.path("../whole.cubin")).unwrap()).unwrap();
    let mut kernels = Vec::from_iter(assembled.entries.iter().map(|entry| &entry.symbol));
    kernels.sort();
    assert_eq!(kernels, ["aa", "bb", "count"]);
    assert!(assembled.globals.iter().any(|(name, _)| name == "total"));

    // Git may convert the line ends of the bundle's text, and nothing else may change.
    let bundled = format!("prebuilt/{}", project.module().module.ptx_text_file());
    let no_toolkit = [("NVCC", "no-toolkit")];
    project.edit(&bundled, "\n", "\r\n");
    fs::remove_dir_all(project.path("../out")).unwrap();
    project.build_with(arguments, &no_toolkit).succeeds(&[]);
    assert!(text_of(&project) == text);
    project.edit(&bundled, "97, 97", "97, 98");
    project
        .build_with(arguments, &no_toolkit)
        .fails(&["is corrupt"]);

    // The text comes from the parts' cache entries, so it costs no run of a compiler.
    let wrapper = wrapper(&project, "echo $tool >> $log; exec \"$@\"");
    let without_bundle = arguments.replace("prebuilt=prebuilt", "");
    let logged = [("PTX_COMPILER_WRAPPER", wrapper.as_str())];
    project.edit("k.cu", "total++", "total--");
    project.build_with(&without_bundle, &logged).succeeds(&[]);
    assert_eq!(take_log(&project), "cicc ptxas ptxas");
    assert!(text_of(&project) != text);
}

#[test]
fn linked_code_has_no_text() {
    project(&[("k.cu", KERNEL)])
        .build("file=k.cu name=k relocatable ptx_text")
        .fails(&["cannot have `ptx_text`"]);
}
