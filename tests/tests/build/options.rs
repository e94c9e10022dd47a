//! That each compiler option and budget has its effect.

use crate::*;
use ptx_manifest::{decode_text, readers::cubin};
use std::collections::HashSet;

/// A kernel that wants far more than 64 registers.
const HUNGRY: &str = r#"extern "C" __global__ void k(float* x, int n) {
    __shared__ float s[100];
    float v[90];
    #pragma unroll
    for (int i = 0; i < 90; i++) v[i] = x[i * n] / x[i];
    s[n] = *x;
    __syncthreads();
    #pragma unroll
    for (int i = 0; i < 90; i++) x[i] = v[i] * v[89 - i] + s[i];
}"#;

fn build(project: &Project, options: &str) -> Ran {
    project.build(&format!("file=k.cu archs=80 {options}"))
}

fn module_with(project: &Project, options: &str) -> Built {
    build(project, options).succeeds(&[]);
    project.module()
}

/// How many different machine codes of `k` these values of an option give.
fn distinct_codes(project: &Project, option: &str, values: &[&str]) -> usize {
    let mut codes = HashSet::new();
    for value in values {
        let image = module_with(project, &format!("{option}={value}")).image("sm_80");
        let functions = cubin::machine_code(&image).unwrap();
        let (_, code) = functions
            .into_iter()
            .find(|(name, _)| *name == "k")
            .unwrap();
        codes.insert(code.to_vec());
    }
    codes.len()
}

/// The checks share one project, so that its cache saves most of the compiler's runs.
#[test]
fn each_option_shows_in_the_output() {
    let project = project(&[("k.cu", HUNGRY)]);
    check_optimisation_levels(&project);
    check_register_limits(&project);
    check_debug_information_and_fast_math(&project);
    check_compression_and_caching(&project);
    check_ignored_options(&project);
    check_budgets(&project);
}

fn check_optimisation_levels(project: &Project) {
    assert_eq!(
        distinct_codes(project, "opt_level", &["Off", "O0", "O1", "O3"]),
        4
    );
    // Levels 2 to 4 may well agree in code, but the fatbin records each for the driver's compiler.
    for level in ["O2", "O4"] {
        let fatbin = module_with(project, &format!("opt_level={level}")).fatbin;
        assert!(decode_text(&fatbin).contains(&format!("-{level}")));
    }
}

fn check_register_limits(project: &Project) {
    let resources = |options| module_with(project, options).interface.kernels[0].resources[0];

    let unlimited = resources("");
    assert!(unlimited.registers > 64, "{unlimited:?}");
    assert_eq!(unlimited.shared, 400);
    assert_eq!(unlimited.spill_stores, 0);
    assert!(unlimited.code > 0, "{unlimited:?}");

    let limited = resources("max_registers=32");
    assert_eq!(limited.registers, 32);
    assert!(limited.spill_stores > 0, "{limited:?}");
    assert!(limited.stack > 0, "{limited:?}");

    // A multiprocessor has 65,536 registers for all of its threads.
    assert!(resources("threads_per_block=1024").registers <= 64);
    assert!(resources("threads_per_block=1024 min_blocks=2").registers <= 32);
}

fn check_debug_information_and_fast_math(project: &Project) {
    let image = |options, target| {
        let bytes = module_with(project, options).image(target);
        decode_text(&bytes).into_owned()
    };
    assert!(image("line_info", "sm_80").contains(".debug_line"));
    assert!(!image("", "sm_80").contains(".debug_line"));
    assert!(image("device_debug", "sm_80").contains(".debug_info"));

    // A profiler finds the source by this path.
    let source = project.path("k.cu").canonicalize().unwrap();
    assert!(image("line_info", "compute_80").contains(source.to_str().unwrap()));

    assert!(image("fast_math", "compute_80").contains("div.approx"));
    assert!(!image("", "compute_80").contains("div.approx"));
}

fn check_compression_and_caching(project: &Project) {
    let fatbin = |options| module_with(project, options).fatbin;
    assert!(fatbin("compression=None").len() > 2 * fatbin("compression=Speed").len());

    let default = module_with(project, "");
    if default.module.fatbin.unwrap().min_driver.major() >= 13 {
        // The ptxas of 12.4 takes these two options and ignores them.
        let loads = ["All", "Global", "Streaming", "LastUse", "Volatile"];
        assert_eq!(distinct_codes(project, "load_caching", &loads), 5);
        let stores = ["WriteBack", "Global", "Streaming", "WriteThrough"];
        assert_eq!(distinct_codes(project, "store_caching", &stores), 4);

        assert!(fatbin("compression=Balance") == default.fatbin);
        assert!(fatbin("compression=Size").len() < default.fatbin.len());
    }
}

fn check_ignored_options(project: &Project) {
    build(project, "max_registers=32 threads_per_block=64")
        .succeeds(&["ptxas ignores threads_per_block for `k`: max_registers is set"]);
    build(project, "min_blocks=2")
        .succeeds(&["ptxas ignores min_blocks_per_multiprocessor for `k`"]);
}

fn check_budgets(project: &Project) {
    build(project, "max_registers=32 deny_spills").fails(&["`k` spills", "on sm_80"]);
    build(project, "register_budget=64").fails(&["`k` uses", "`register_budget` is 64"]);
    build(project, "size_budget=100").fails(&["`size_budget` is 100", "`k` ("]);
    build(
        project,
        "deny_spills register_budget=255 size_budget=1000000",
    )
    .succeeds(&[]);
}

#[test]
fn the_standard_and_warnings_decide_what_compiles() {
    let project = project(&[(
        "k.cu",
        "static_assert(__cplusplus == 202002L, \"too old\");\n__global__ void k() { int unused; }",
    )]);
    build(&project, "cpp_standard=Cpp14").fails(&["too old"]);
    build(&project, "cpp_standard=Cpp20").succeeds(&["never referenced"]);
    build(&project, "cpp_standard=Cpp20 warnings_as_errors").fails(&["k.cu(2): error"]);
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

    let function_count = |options: &str| {
        project
            .build(&format!("dir=. archs=80 name=both relocatable {options}"))
            .succeeds(&[]);
        let built = project.module();
        assert_eq!(built.targets(), "sm_80");
        assert!(built.interface.kernels[0].resources[0].registers > 0);
        cubin::machine_code(&built.image("sm_80")).unwrap().len()
    };
    assert_eq!(function_count(""), 2);
    // Link-time optimisation inlines `twice` across the files.
    assert_eq!(function_count("lto"), 1);
}
