use crate::*;

#[test]
fn paths_and_defines_are_never_read_as_shell_or_as_cargo_lines() {
    let (dir, headers) = (
        "my \"kérnels\", $(touch owned) `touch owned` 'x'",
        "-inc\ncargo::rustc-cfg=owned",
    );
    let project = project(&[(
        &format!("{headers}/h.h"),
        "#warning a\\rcargo::rustc-cfg=owned\n#define H 2\n",
    )]);
    let source = b"\xef\xbb\xbf// caf\xe9\r\n#include \"h.h\"\r\nstatic_assert(sizeof(TEXT) == 21);\r\n__global__ void k(int* x) { *x = H; }\r\n";
    project.write(&format!("{dir}/2d-conv.cu"), source);
    std::os::unix::fs::symlink(project.path(dir), project.path("link")).unwrap();
    std::os::unix::fs::symlink(project.path(dir), project.path(&format!("{dir}/circle"))).unwrap();
    let out = project.path("../out $(touch owned), \"quoted\"");
    for dir in [dir, "link"] {
        let arguments = [
            &format!("dir={dir}"),
            &format!("include={headers}"),
            "define=TEXT=\"$(touch owned), `x`'\"",
            "archs=80",
            "cpu",
        ];
        // The folder above stands in for one whose name does not fit on a line.
        let output =
            Ran::of(project.script(&arguments).env("OUT_DIR", &out)).succeeds(&["/package\n"]);
        assert!(
            !output
                .split(['\n', '\r'])
                .any(|line| line.starts_with("cargo::rustc-cfg")),
            "{output}"
        );
        let [built] = &Built::all_in(&out)[..] else {
            panic!()
        };
        assert_eq!(built.module.name, "2d-conv");
        assert_eq!(
            built.interface.kernels[0]
                .item
                .location
                .as_ref()
                .unwrap()
                .to_string(),
            format!("{dir}/2d-conv.cu:4")
        );
    }
    assert!(
        ptx_tests::files_below(&project.path("../"))
            .iter()
            .all(|path| !path.ends_with("owned"))
    );
}

#[test]
fn folders_are_searched_with_exclusions_and_described_for_clangd() {
    let files = [
        "k/a.cu",
        "k/deep/b.cu",
        "k/moe_x.cu",
        "k/deep/old/c.cu",
        "k/.hidden.cu",
    ]
    .map(|name| (name, KERNEL));
    let project = project(&files);
    let output = project
        .build("dir=k exclude=moe_*.cu exclude=deep/old/** include=inc define=N=1 archs=80")
        .succeeds(&[]);
    assert!(output.contains(&format!(
        "cargo::rerun-if-changed={}\n",
        project.path("k").canonicalize().unwrap().display()
    )));
    assert_eq!(
        Vec::from_iter(project.modules().into_iter().map(|built| built.module.name)),
        ["a", "b"]
    );
    let commands: serde_json::Value = serde_json::from_slice(
        &fs::read(project.path("../out/ptx/compile_commands.json")).unwrap(),
    )
    .unwrap();
    assert_eq!(commands[1]["file"], "k/deep/b.cu");
    assert!(["-xcuda", "-Iinc", "-DN=1"].iter().all(|flag| {
        commands[1]["arguments"]
            .as_array()
            .unwrap()
            .contains(&(*flag).into())
    }));
}

#[test]
fn opencl_text_is_made_self_contained() {
    let project = project(&[
        (
            "k.cl",
            "#include \"a.h\"\n#include <a.h>\n/*\n#include \"gone.h\"\n*/\nkernel void k() {}",
        ),
        ("inc/a.h", "#pragma once\nint a;"),
    ]);
    project
        .build_with(
            "file=k.cl include=inc define=N=2",
            &[("NVCC", "not-needed")],
        )
        .succeeds(&["inc/a.h"]);
    let text = fs::read_to_string(
        project
            .path("../out/ptx")
            .join(project.module().module.opencl_file()),
    )
    .unwrap();
    assert!(
        text.starts_with("#define N 2\n")
            && text.matches("int a;").count() == 1
            && text.contains("#line 3 \"k.cl\""),
        "{text}"
    );
    project
        .build("file=k.cl")
        .fails(&["k.cl(1): the header \"a.h\" was not found"]);
}
