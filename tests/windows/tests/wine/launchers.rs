//! Host code, as NVIDIA's cudafe++ writes it for MSVC and Clang compiles it in cl.exe's place.

use crate::*;

const SOURCE: &str = "__global__ void scale(float* x, long by) { *x *= by; }
    extern \"C\" int launch_scale(float* x, long by) {
        scale<<<1, 1>>>(x, by);
        return cudaGetLastError();
    }";

const PLAIN: &str = "#include <stdlib.h>
    extern \"C\" int twice(int);
    int half = 0;
    extern \"C\" int answer() { return twice(half); }";

const MAIN: &str = "
    #[ptx_runtime::launchers]
    unsafe extern \"C\" {
        fn launch_scale(x: *mut f32, by: i32) -> i32;
        safe fn answer() -> i32;
    }
    fn main() {
        let is_refused = unsafe { launch_scale(std::ptr::null_mut(), 2) } != 0;
        println!(\"{} {is_refused}\", answer());
    }";

#[test]
fn a_program_with_launchers_links_and_runs_with_either_c_runtime() {
    let project = project(&[
        ("k.cu", SOURCE),
        ("plain.cpp", PLAIN),
        ("sum.c", "int twice(int x) { return 2 * x; }"),
        (
            "unused.cpp",
            "#include <stdlib.h>\nextern int half; static int once = half = 21;",
        ),
        ("src/main.rs", MAIN),
    ]);
    for (features, flag, runtime, other) in [
        (
            "sse2",
            "-crt-static",
            "MD_DynamicRelease",
            "MT_StaticRelease",
        ),
        (
            "crt-static,sse2",
            "+crt-static",
            "MT_StaticRelease",
            "MD_DynamicRelease",
        ),
    ] {
        let variables = [("CARGO_CFG_TARGET_FEATURE", features)];
        let arguments =
            "file=k.cu file=plain.cpp file=sum.c file=unused.cpp archs=80-real launchers";
        let said = project.build_with(arguments, &variables).succeeds(&[]);
        assert_eq!(warnings(&said), [""; 0]);

        let mut objects = ptx_tests::files_below(&project.path("../out/ptx"));
        objects.retain(|path| path.extension().is_some_and(|extension| extension == "o"));
        let bytes = Vec::from_iter(objects.iter().flat_map(|path| fs::read(path).unwrap()));
        let text = String::from_utf8_lossy(&bytes);
        // All but the C file's have included a header, which has recorded the runtime.
        assert!(text.matches(runtime).count() >= objects.len() - 1 && !text.contains(other));

        let feature = format!("-Ctarget-feature={flag}");
        program::compile(&project, &said, &[&feature]).succeeds(&[]);
        Ran::of(&mut program::command(&project)).succeeds(&["42 true"]);
    }
    let launcher = project.module().interface.launchers.remove(0);
    assert_eq!(launcher.item.problem, None);
    assert_eq!(launcher.params[1].size, 4);
}
