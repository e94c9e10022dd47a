use crate::*;
use ptx_manifest::readers::cubin;
use std::collections::HashSet;

/// Wants far more than 64 registers.
const HUNGRY: &str = "extern \"C\" __global__ void k(float* x, int n) {\n  __shared__ float s[100]; float v[90];\n\
    #pragma unroll\n  for (int i = 0; i < 90; i++) v[i] = x[i * n] / x[i];\n  s[n] = *x; __syncthreads();\n\
    #pragma unroll\n  for (int i = 0; i < 90; i++) x[i] = v[i] * v[89 - i] + s[i];\n}";

#[test]
fn each_option_shows_in_the_output() {
    let project = project(&[("k.cu", HUNGRY)]);
    let with = |options: &str| {
        project
            .build(&format!("file=k.cu archs=80 {options}"))
            .succeeds(&[]);
        project.module()
    };
    let code = |options: &str| {
        cubin::machine_code(&with(options).image("sm_80"))
            .unwrap()
            .into_iter()
            .find(|(name, _)| *name == "k")
            .unwrap()
            .1
            .to_vec()
    };
    let distinct = |options: &[String]| {
        options
            .iter()
            .map(|options| code(options))
            .collect::<HashSet<_>>()
            .len()
    };
    let each = |name: &str, values: &[&str]| {
        Vec::from_iter(values.iter().map(|value| format!("{name}={value}")))
    };
    let has = |options: &str, target: &str, text: &str| {
        String::from_utf8_lossy(&with(options).image(target)).contains(text)
    };
    let used = |options: &str| with(options).interface.kernels[0].resources[0];

    assert_eq!(distinct(&each("opt_level", &["Off", "O0", "O1", "O3"])), 4);
    // Levels 2 to 4 may well agree in code, but the fatbin records each for the driver's compiler.
    assert!(["O2", "O4"].iter().all(|level| {
        String::from_utf8_lossy(&with(&format!("opt_level={level}")).fatbin)
            .contains(&format!("-{level}"))
    }));

    let (free, limited) = (used(""), used("max_registers=32"));
    assert!(
        free.registers > 64 && (free.shared, free.spill_stores) == (400, 0) && free.code > 0,
        "{free:?}"
    );
    assert!(
        limited.registers == 32 && limited.spill_stores > 0 && limited.stack > 0,
        "{limited:?}"
    );
    assert!(
        used("threads_per_block=1024").registers <= 64
            && used("threads_per_block=1024 min_blocks=2").registers <= 32
    );
    assert!(
        has("line_info", "sm_80", ".debug_line")
            && !has("", "sm_80", ".debug_line")
            && has("device_debug", "sm_80", ".debug_info")
    );
    assert!(has(
        "line_info",
        "compute_80",
        project
            .path("k.cu")
            .canonicalize()
            .unwrap()
            .to_str()
            .unwrap()
    ));
    assert!(has("fast_math", "compute_80", "div.approx") && !has("", "compute_80", "div.approx"));
    assert!(with("compression=None").fatbin.len() > 2 * with("compression=Speed").fatbin.len());
    if with("").module.fatbin.unwrap().min_driver.major() >= 13 {
        // The ptxas of 12.4 takes these two and ignores them.
        assert_eq!(
            distinct(&each(
                "load_caching",
                &["All", "Global", "Streaming", "LastUse", "Volatile"]
            )),
            5
        );
        assert_eq!(
            distinct(&each(
                "store_caching",
                &["WriteBack", "Global", "Streaming", "WriteThrough"]
            )),
            4
        );
        assert!(
            with("compression=Balance").fatbin == with("").fatbin
                && with("compression=Size").fatbin.len() < with("").fatbin.len()
        );
    }

    project
        .build("file=k.cu archs=80 max_registers=32 threads_per_block=64")
        .succeeds(&["ptxas ignores threads_per_block for `k`: max_registers is set"]);
    project
        .build("file=k.cu archs=80 min_blocks=2")
        .succeeds(&["ptxas ignores min_blocks_per_multiprocessor for `k`"]);
    project
        .build("file=k.cu archs=80 max_registers=32 deny_spills")
        .fails(&["`k` spills", "on sm_80"]);
    project
        .build("file=k.cu archs=80 register_budget=64")
        .fails(&["`k` uses", "`register_budget` is 64"]);
    project
        .build("file=k.cu archs=80 size_budget=100")
        .fails(&["`size_budget` is 100", "`k` ("]);
    project
        .build("file=k.cu archs=80 deny_spills register_budget=255 size_budget=1000000")
        .succeeds(&[]);
}

#[test]
fn the_standard_and_warnings_decide_what_compiles() {
    let project = project(&[(
        "k.cu",
        "static_assert(__cplusplus == 202002L, \"too old\");\n__global__ void k() { int unused; }",
    )]);
    project
        .build("file=k.cu archs=80 cpp_standard=Cpp14")
        .fails(&["too old"]);
    project
        .build("file=k.cu archs=80 cpp_standard=Cpp20")
        .succeeds(&["never referenced"]);
    project
        .build("file=k.cu archs=80 cpp_standard=Cpp20 warnings_as_errors")
        .fails(&["k.cu(2): error"]);
}

#[test]
fn files_link_and_are_optimised_together() {
    let caller =
        "__device__ int twice(int);\nextern \"C\" __global__ void k(int* x) { *x = twice(*x); }";
    let project = project(&[
        ("a.cu", caller),
        ("b.cu", "__device__ int twice(int x) { return 2 * x; }"),
    ]);
    project
        .build("dir=. archs=80")
        .fails(&["Unresolved extern function", "relocatable(true)"]);
    project
        .build("file=a.cu archs=80 relocatable")
        .fails(&["Undefined reference", "a.cu"]);
    let functions = |options: &str| {
        project
            .build(&format!("dir=. archs=80 name=both relocatable {options}"))
            .succeeds(&[]);
        assert!(
            project.module().targets() == "sm_80"
                && project.module().interface.kernels[0].resources[0].registers > 0
        );
        cubin::machine_code(&project.module().image("sm_80"))
            .unwrap()
            .len()
    };
    assert_eq!((functions(""), functions("lto")), (2, 1));
}
