//! Building with nvcc's documented options alone, and noticing when that is needed.

use crate::*;
use ptx_tests::{
    beside_nvcc::{compare, nvcc_fatbin},
    project::future_nvcc,
};

const PLAIN: (&str, &str) = ("PTX_PLAIN_NVCC", "1");

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_code_is_nvccs_and_the_settings_reach_it() {
    let source = "#include \"n.h\"\n\
        static_assert(sizeof(TEXT) == sizeof(\"$HOME, `x`\"), \"\");\n\
        #if (__CUDA_ARCH__ == 800) != defined(OLD)\n#error\n#endif\n\
        template <class T> __global__ void fill(T* x) { *x = N; }\n";
    let project = project(&[
        ("a b/n.h", "#define N 7\n"),
        ("t.cu", source),
        ("k.cu", KERNEL),
        (
            "calls.cu",
            "__device__ int f(); __global__ void g(int* x) { *x = f(); }",
        ),
        ("f.cu", "__device__ int f() { return 1; }"),
    ]);
    let builds = [
        &["file=k.cu", "archs=80", "ptx_text", "then"][..],
        &[
            "file=t.cu",
            "archs=80,90",
            "include=a b",
            "define=TEXT=\"$HOME, `x`\"",
        ],
        &["define_below=90:OLD", "instantiate=fill<int>", "then"],
        &[
            "file=calls.cu",
            "file=f.cu",
            "archs=80",
            "relocatable",
            "name=linked",
        ],
    ];
    let mut script = project.script(&builds.concat());
    Ran::of(script.envs([PLAIN])).succeeds(&["a b/n.h", "only the sizes"]);
    let [plain, template, linked] = &project.modules()[..] else {
        panic!("there are not three modules");
    };
    let theirs = nvcc_fatbin(&project.path(""), "k.cu".as_ref(), &["80".into()], &[]);
    let comparison = compare(&plain.fatbin, &theirs);
    assert_eq!((comparison.functions, comparison.differences), (1, vec![]));
    assert_eq!(plain.targets(), "sm_80, compute_80");
    assert!(plain.module.ptx_text.is_some());
    let instance = &template.interface.kernels[0].item;
    assert_eq!(
        (instance.name.as_str(), instance.archs.len()),
        ("fill<int>", 2)
    );
    assert_eq!(linked.targets(), "sm_80");

    // Ready code needs no signatures, so nobody has to ask for plain nvcc.
    let ptx = plain.image("compute_80");
    project.write("text.ptx", ptx.split(|&byte| byte == 0).next().unwrap());
    project.write("ready.cubin", plain.image("sm_80"));
    project.write("../nvcc", future_nvcc("s/_HERE_/_BIN_/"));
    let future = project.path("../nvcc").display().to_string();
    project
        .build_with(
            "file=text.ptx file=ready.cubin archs=80",
            &[("NVCC", &future)],
        )
        .succeeds(&["plain nvcc"]);
    for built in project.modules() {
        assert_eq!(compare(&built.fatbin, &theirs).differences, [""; 0]);
        assert_eq!(built.interface.kernels.len(), 1);
    }
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn each_way_in_which_a_toolkit_can_differ_is_noticed() {
    let project = project(&[("k.cu", KERNEL)]);
    let future = project.path("../nvcc").display().to_string();
    let build = |edit: &str, tools: &str| {
        project.write("../nvcc", future_nvcc(edit));
        let wrapper = wrapper(&project, tools);
        let variables = [
            ("NVCC", future.as_str()),
            ("PTX_COMPILER_WRAPPER", &wrapper),
            ("PTX_CACHE_DIR", "off"),
        ];
        project.build_with("file=k.cu archs=80-real", &variables)
    };
    let newer = "s/release [0-9.]*/release 99.0/";
    let output = build(newer, "exec \"$@\"").succeeds(&[]);
    assert!(!output.contains("plain nvcc"));

    for (edit, tools, cause) in [
        ("/cicc/d", "", "one run of cicc"),
        (
            "s/^#\\$ ptxas.*/&\\n#$ polish planned_6f1c93d2a7.cubin/",
            "",
            "`polish`",
        ),
        (newer, "echo unknown option; exit 1", "unknown option"),
        (newer, "\"$@\"; rm -f *.gpu", "unit.cudafe1.gpu"),
        (
            newer,
            "\"$@\"; echo > unit.cudafe1.gpu",
            "a kernel's signature",
        ),
        (
            newer,
            "\"$@\" 2>&1 | sed s/registers/regs/",
            "ptxas's report",
        ),
    ] {
        build(edit, tools).fails(&[cause, "PTX_PLAIN_NVCC=1"]);
    }
}
