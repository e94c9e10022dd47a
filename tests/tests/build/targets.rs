//! Which targets a build has, and the code that each one gets.

use crate::*;
use ptx_manifest::{
    Version,
    readers::{cubin, fatbin},
};

#[test]
fn the_builder_of_the_program_overrides_the_author_who_overrides_the_machine() {
    let project = project(&[("k.cu", KERNEL)]);
    let resolved = |arguments: &str, variables: &[(&str, &str)], expected: &str| {
        project
            .build_with(&format!("resolve {arguments}"), variables)
            .succeeds(&[&format!("resolved [{expected}")]);
    };
    let cmake = ("CUDAARCHS", "75-real;86");
    let candle = ("CUDA_COMPUTE_CAP", "89");
    resolved("archs=80", &[cmake, ("PTX_ARCHS", "9.0a")], "sm_90a]");
    resolved("archs=80 also_arch=89", &[cmake, candle], "sm_80, sm_89]");
    resolved("", &[cmake, candle], "sm_75, sm_86]");
    resolved("", &[candle], "sm_89]");
    resolved("min_arch=80", &[], "sm_80, sm_90");
}

#[test]
fn a_narrower_list_keeps_the_authors_signatures() {
    let source = "#if __CUDA_ARCH__ >= 890\n__global__ void fp8(int) {}\n#endif\n";
    let project = project(&[("k.cu", source), ("newer.cu", KERNEL)]);
    project
        .build_with(
            "file=k.cu archs=80,89 then file=newer.cu archs=90 min_arch=90",
            &[("PTX_ARCHS", "80")],
        )
        .succeeds(&[]);
    let [narrowed, left_out] = &project.modules()[..] else {
        panic!("expected two modules")
    };

    assert_eq!(narrowed.targets(), "sm_80, compute_80");
    let kernel_archs = &narrowed.interface.kernels[0].item.archs;
    assert_eq!(format!("{kernel_archs:?}"), "[sm_89]");
    let images = fatbin::read(&narrowed.fatbin).unwrap().images;
    assert!(images.iter().all(|image| image.is_compressed()));

    assert_eq!(left_out.targets(), "");
    assert_eq!(left_out.interface.kernels.len(), 1);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn targets_that_are_left_out_give_their_whole_interface_and_no_code() {
    let plain = "struct P { float x; long long n; }; static __device__ int seen;\n\
        __global__ void __launch_bounds__(64) k(P* p) { p->x = seen++; asm(\"pmevent 1;\"); }\n\
        template <int> __global__ void t() {} template __global__ void t<int{3}>();";
    let behind_member = "struct Leaf { int i; }; struct Node { Leaf* leaf; };\n\
        __global__ void k(Node n) { n.leaf->i = 1; }";
    let template = "template <class T> __constant__ T scale;\n\
        __global__ void k(float* x) { *x = scale<float>; }";
    let project = project(&[("a.cu", plain), ("b.cu", behind_member), ("c.cu", template)]);
    let wrapper = wrapper(
        &project,
        "[ $tool = cicc ] && grep -o pmevent unit.ii >> $log; exec \"$@\"",
    );
    let interfaces = |archs: &str| {
        let variables = [("PTX_ARCHS", archs), ("PTX_COMPILER_WRAPPER", &wrapper)];
        let arguments = "dir=. archs=compute_90 min_arch=90";
        project.build_with(arguments, &variables).succeeds(&[]);
        Vec::from_iter(project.modules().into_iter().map(|built| built.interface))
    };
    project.write("../log", "");
    let left_out = interfaces("80");
    assert_eq!(take_log(&project), "");
    assert_eq!(left_out, interfaces("compute_90"));
    assert_eq!(take_log(&project), "pmevent");
}

#[test]
fn ptx_is_assembled_from_its_own_target_on() {
    let source = "\u{feff}// é\r\n\
        .version 7.1\r\n\
        .target sm_86\r\n\
        .address_size 64\r\n\
        .visible .entry k(.param .u16 a) { ret; }";
    let project = project(&[("k.ptx", source)]);
    project.build("file=k.ptx archs=80,89,90").succeeds(&[]);
    assert_eq!(project.module().targets(), "compute_86, sm_89, sm_90");
    project
        .build("file=k.ptx archs=90 no_ptx_fallback")
        .succeeds(&[]);
    let built = project.module();
    assert_eq!(built.targets(), "sm_90");
    assert_eq!(built.interface.kernels[0].signature(), "void k(2 bytes)");

    project
        .build("file=k.ptx archs=80")
        .succeeds(&["needs sm_86, which is not among the targets"]);
}

#[test]
fn shared_front_ends_give_the_machine_code_of_plain_nvcc() {
    let source = r#"#include <cuda_fp16.h>
        #include <cassert>
        extern "C" __global__ void k(half* h, double* d, float* f, int n) {
            __shared__ float s[64];
            s[threadIdx.x] = tanhf(*f) + fminf(fabsf(f[1]), f[2]);
            __syncthreads();
            assert(n);
            for (int i = 0; i < n; i++) d[i] = pow(d[i], s[i]) + float(hexp(h[i]));
            atomicAdd(f, __shfl_down_sync(~0, *s, 1));
        }"#;
    let project = project(&[("k.cu", source)]);
    let wrapper = wrapper(&project, "echo $tool >> $log; exec \"$@\"");
    project
        .build_with(
            "file=k.cu archs=80,86",
            &[("PTX_COMPILER_WRAPPER", &wrapper)],
        )
        .succeeds(&[]);
    // Targets of later toolkits have not been shown to get the same PTX, so they share nothing.
    let version = Ran::of(Command::new(nvcc()).arg("--version")).succeeds(&["release"]);
    let (_, release) = version.split_once("release ").unwrap();
    let release = Version::parse(release.split(',').next().unwrap()).unwrap();
    let is_shared = release <= Version::new(13, 5);
    let expected = match is_shared {
        true => "cicc ptxas ptxas",
        false => "cicc cicc ptxas ptxas",
    };
    assert_eq!(take_log(&project), expected);
    for arch in ["sm_80", "sm_86"] {
        let mut plain_nvcc = Command::new(nvcc());
        plain_nvcc
            .args(["-cubin", "-arch", arch, "k.cu"])
            .current_dir(project.path(""));
        Ran::of(&mut plain_nvcc).succeeds(&[]);

        let theirs = fs::read(project.path("k.cubin")).unwrap();
        let ours = project.module().image(arch);
        let code = cubin::machine_code(&ours).unwrap();
        assert!(!code.is_empty(), "{arch}");
        assert!(code == cubin::machine_code(&theirs).unwrap(), "{arch}");
    }
}

#[test]
fn concatenated_images_are_refused_by_name() {
    // The header of a fatbin, and then that of an image of the kind 0x100 with no payload.
    let mut fatbin = [&fatbin::MAGIC[..], &[16, 0], &64u64.to_le_bytes()].concat();
    fatbin.extend([0, 1, 1, 1, 64]);
    fatbin.resize(80, 0);
    let project = project(&[("k.cu", KERNEL), ("options", "--concat")]);
    project.write("k.fatbin", fatbin);
    project.build("file=k.fatbin").fails(&["`--concat`"]);
    for flags in [
        "--concat",
        "-Xfatbin -concat",
        "-Xfatbin=-g,--concat",
        "-Xfatbin=-optf=options",
    ] {
        project
            .build_with("file=k.cu", &[("NVCC_APPEND_FLAGS", flags)])
            .fails(&["concat` cannot be passed on"]);
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_assemblers_notices_are_shown() {
    let source = ".version 8.0\n.target sm_90a\n.address_size 64\n\
                  .visible .entry k() { setmaxnreg.dec.sync.aligned.u32 40; ret; }";
    let output = project(&[("k.ptx", source)])
        .build("file=k.ptx archs=90a")
        .succeeds(&["Potential Performance Loss: 'setmaxnreg' ignored"]);
    assert!(!output.contains("bytes gmem"), "{output}");
}
