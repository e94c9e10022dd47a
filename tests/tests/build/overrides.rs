//! A list of targets from outside never changes what the author's code means.

use crate::*;
use ptx_tests::project::stand_in_driver;

/// Each case is the script's arguments, at most one `VARIABLE=value`, and the numbers that result.
#[track_caller]
fn assert_resolves(cards: Option<&str>, cases: &[(&str, &str, &str)]) {
    let project = project(&[]);
    let driver = cards.map(|cards| stand_in_driver(&[&format!("CARDS={cards}")]));
    let driver_dir = driver
        .as_ref()
        .map_or("", |dir| dir.path().to_str().unwrap());
    for (arguments, variable, expected) in cases {
        // A real driver must find no GPU either.
        let mut variables = vec![
            ("LD_LIBRARY_PATH", driver_dir),
            ("CUDA_VISIBLE_DEVICES", ""),
        ];
        variables.extend(variable.split_once('='));
        let ran = project.build_with(&format!("resolve {arguments}"), &variables);
        let output = ran.succeeds(&[]).replace("sm_", "");
        let resolved = output
            .lines()
            .find_map(|line| line.strip_prefix("resolved "));
        let expected = format!("[{expected}]");
        assert_eq!(resolved, Some(&*expected), "{arguments} with {variable}");
        let watches_gpus = output.contains("rerun-if-env-changed=CUDA_VISIBLE_DEVICES");
        assert!(watches_gpus || *variable != "PTX_ARCHS=native");
    }
}

fn nvcc_knows(arch: &str) -> bool {
    let list = Ran::of(Command::new(nvcc()).arg("--list-gpu-code")).succeeds(&[]);
    list.lines().any(|line| line == arch)
}

#[test]
fn a_variable_keeps_the_authors_suffixes_and_adds_none() {
    let cases = [
        ("archs=80,90a", "PTX_ARCHS=90", "90a"),
        ("archs=80,90a", "PTX_ARCHS=80,9.0+PTX", "80, 90a"),
        ("archs=90a min_arch=90a", "PTX_ARCHS=80,90", "90a"),
        ("min_arch=90a", "PTX_ARCHS=90", "90a"),
        ("archs=90a,compute_90", "PTX_ARCHS=90", "90a"),
        ("archs=100f", "PTX_ARCHS=100,103,120", "100f, 120"),
        ("archs=100f", "PTX_ARCHS=100f,103", "100f"),
        ("archs=100a", "PTX_ARCHS=100f", "100a"),
        ("default_archs=90a", "CUDAARCHS=90-real", "90a"),
        ("default_archs=90a", "TORCH_CUDA_ARCH_LIST=Hopper", "90a"),
        // These choose among the author's targets, or name a stronger one.
        ("archs=90,90a", "PTX_ARCHS=90", "90"),
        ("archs=90a,compute_90", "PTX_ARCHS=compute_90", "90"),
        ("archs=100f,103", "PTX_ARCHS=103", "103"),
        ("archs=100f", "PTX_ARCHS=103a", "103a"),
        ("archs=90a", "PTX_ARCHS=90,90a", "90, 90a"),
        ("", "PTX_ARCHS=90", "90"),
        ("", "CUDAARCHS=90", "90"),
        ("archs=90 min_arch=90a", "", ""),
    ];
    assert_resolves(None, &cases);
}

#[test]
fn pytorchs_variable_is_read_in_all_its_spellings() {
    let cases = [
        ("", "TORCH_CUDA_ARCH_LIST=8.0;8.6+PTX", "80, 86"),
        ("", "TORCH_CUDA_ARCH_LIST= 7.5 9.0 9.0a+PTX;", "75, 90, 90a"),
        ("", "TORCH_CUDA_ARCH_LIST=Ampere;Ada+PTX", "80, 86, 89"),
        ("", "TORCH_CUDA_ARCH_LIST=Ampere+Tegra 12.0", "87, 120"),
        ("default_archs=75", "TORCH_CUDA_ARCH_LIST=8.0", "80"),
        ("archs=75", "TORCH_CUDA_ARCH_LIST=8.0", "75"),
    ];
    assert_resolves(None, &cases);
    let both = [("TORCH_CUDA_ARCH_LIST", "8.0"), ("CUDAARCHS", "75")];
    project(&[])
        .build_with("resolve", &both)
        .succeeds(&["resolved [sm_75]"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_gpu_gets_the_code_that_uses_all_of_it() {
    let cases = [
        ("archs=80", "PTX_ARCHS=native", "86, 90a"),
        ("archs=90,90a", "PTX_ARCHS=native", "86, 90a"),
        ("archs=native min_arch=90a", "", "90a"),
        ("default_archs=native", "", "86, 90a"),
        ("default_archs=native", "CUDA_COMPUTE_CAP=75", "75"),
        ("", "CUDA_COMPUTE_CAP=90", "90a"),
        ("", "CUDA_COMPUTE_CAP=90-real", "90"),
        ("archs=80 also_arch=90a", "PTX_ARCHS=90", "90a"),
        ("also_arch=90a", "PTX_ARCHS=90", "90a"),
        ("archs=all,90a also_arch=89", "PTX_ARCHS=90", "90a"),
        ("also_arch=90a", "CUDAARCHS=90", "90, 90a"),
    ];
    // The first card is older than any toolkit that we support, and gets no code.
    assert_resolves(Some("35,86,90"), &cases);
    if !nvcc_knows("sm_121") {
        return;
    }
    let for_107 = if nvcc_knows("sm_107") { "107a" } else { "103" };
    let cases = [
        ("archs=native", "", for_107),
        ("", "CUDA_COMPUTE_CAP=107", for_107),
        ("archs=100f", "PTX_ARCHS=native", "100f"),
        ("", "CUDA_COMPUTE_CAP=100,120,121", "100a, 120a, 121f"),
        ("also_arch=100f", "CUDA_COMPUTE_CAP=103", "100f"),
        ("archs=100 also_arch=100f", "PTX_ARCHS=100", "100f"),
    ];
    assert_resolves(Some("107"), &cases);
    // A card of a later generation gets the newest PTX.
    assert_resolves(Some("170"), &[("archs=native", "", "121")]);
    assert_resolves(
        None,
        &[("default_archs=native min_arch=110", "", "110, 120")],
    );
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_hopper_kernel_is_no_trap_compiled_or_from_a_bundle() {
    let source = "#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n#error a trap\n#endif\n__global__ void k() {}";
    let project = project(&[("k.cu", source), ("plain.cu", KERNEL)]);
    let driver = stand_in_driver(&["CARDS=90"]);
    let on_hopper = ("LD_LIBRARY_PATH", driver.path().to_str().unwrap());
    let build = "file=k.cu archs=90a prebuilt=prebuilt \
                 then file=plain.cu default_archs=80,90 prebuilt=prebuilt";
    let targets_with = |variables: &[_]| {
        project.build_with(build, variables).succeeds(&[]);
        Vec::from_iter(project.modules().iter().map(Built::targets))
    };
    let native = ("PTX_ARCHS", "native");
    assert_eq!(targets_with(&[on_hopper, native]), ["sm_90a", "sm_90a"]);

    project.vendor(build, &[]);
    for list in [native, ("PTX_ARCHS", "90"), ("CUDA_COMPUTE_CAP", "90")] {
        let bundled = targets_with(&[on_hopper, list, ("NVCC", "no-toolkit")]);
        assert_eq!(bundled, ["sm_90a", "sm_80, sm_90, compute_90"]);
    }
    project
        .build_with(build, &[("PTX_ARCHS", "90a"), ("NVCC", "no-toolkit")])
        .fails(&["`plain`: PTX_ARCHS asks for sm_90a"]);

    let vendoring = [
        ("PTX_VENDOR", "write p"),
        ("CARGO_PKG_NAME", "p"),
        on_hopper,
    ];
    project
        .build_with("resolve default_archs=native min_arch=80", &vendoring)
        .succeeds(&["resolved [sm_80, sm_90"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn each_pass_has_the_defines_of_its_target_and_the_list_that_is_embedded() {
    let source = r#"
        constexpr int list[] = {__CUDA_ARCH_LIST__};
        static_assert(list[sizeof list / sizeof *list - 1] == NEWEST, "the list");
        #ifdef __CUDA_ARCH__
        static_assert(TILE == (__CUDA_ARCH__ < 860 ? 1 : 3), "the device's pass");
        #else
        static_assert(TILE == (NEWEST < 860 ? 1 : 3), "the host's pass");
        #endif
        extern "C" __global__ void k(int* x) { *x = TILE; }
        #ifndef OLD
        __global__ void newer() {}
        #endif
    "#;
    let project = project(&[("k.cu", source)]);
    let build = "file=k.cu archs=compute_80,compute_86 launchers define=TILE=3 \
                 define_below=86:TILE:1 define_below=90:TILE:3 define_below=86:OLD";
    let output = project
        .build(&format!("{build} define=NEWEST=860"))
        .succeeds(&[]);
    assert!(!output.contains(" redefined"), "{output}");
    // These two would share a run of the front end if their text were the same.
    for (target, tile) in [("compute_80", ", 1;"), ("compute_86", ", 3;")] {
        let ptx = String::from_utf8(project.module().image(target)).unwrap();
        assert!(ptx.contains(tile), "{ptx}");
    }

    let narrowed = [("PTX_ARCHS", "compute_80")];
    project
        .build_with(&format!("{build} define=NEWEST=800"), &narrowed)
        .succeeds(&[]);
    assert_eq!(project.module().interface.kernels.len(), 2);

    project
        .build_with("file=k.cu define_below=8:OLD", &[("PTX_CHECK_ONLY", "1")])
        .fails(&["in `define_below`, `8` is not a compute capability"]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_cpu_and_a_bundle_follow_define_below() {
    let source = "#if defined(OLD) != (__CUDA_ARCH__ < 800)\n#error wrong\n#endif\n\
                  __global__ void k() {}";
    let project = project(&[("k.cu", source)]);
    for archs in ["compute_75", "compute_75,compute_80"] {
        let build = format!("file=k.cu archs={archs} cpu prebuilt=prebuilt define_below=80:OLD");
        project.vendor(&build, &[]);
        let without_toolkit = |build: &str| project.build_with(build, &[("NVCC", "no-toolkit")]);
        without_toolkit(&build).succeeds(&["object "]);
        without_toolkit(&build.replace("80:", "86:")).fails(&["`define_below sm_86 OLD` is new"]);
    }
}
