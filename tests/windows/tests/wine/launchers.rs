//! Host code, as NVIDIA's cudafe++ writes it for MSVC and Clang compiles it in cl.exe's place.

use crate::*;

const SOURCE: &str = "__global__ void scale(float* x, long by) { *x *= by; }
    extern \"C\" int launch_scale(float* x, long by) {
        scale<<<1, 1>>>(x, by);
        return cudaGetLastError();
    }";

#[test]
fn launchers_use_the_c_runtime_that_rust_uses() {
    let project = project(&[("k.cu", SOURCE)]);
    for (features, runtime, other) in [
        ("sse2", "msvcrt", "libcmt"),
        ("crt-static,sse2", "libcmt", "msvcrt"),
    ] {
        let variables = [("CARGO_CFG_TARGET_FEATURE", features)];
        let build = project.build_with("file=k.cu archs=80-real launchers", &variables);
        let said = build.succeeds(&["cudart_static.lib"]);
        assert_eq!(warnings(&said), [""; 0]);

        let mut written = ptx_tests::files_below(&project.path("../out/ptx"));
        written.retain(|path| path.extension().is_some_and(|extension| extension == "lib"));
        let archive = String::from_utf8_lossy(&fs::read(&written[0]).unwrap()).to_lowercase();
        assert!(archive.contains(&format!("/defaultlib:{runtime}")));
        assert!(!archive.contains(&format!("/defaultlib:{other}")));
    }
    let launcher = project.module().interface.launchers.remove(0);
    assert_eq!(launcher.item.problem, None);
    assert_eq!(launcher.params[1].size, 4);
}
