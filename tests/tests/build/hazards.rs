//! Builds that are killed, raced, edited under way or denied their cache.

use crate::*;
use ptx_tests::files_below;

const BUILD: &str = "file=k.cu archs=80";

/// What a build without the cache gives.
fn fresh(project: &Project) -> Built {
    project
        .build_with(BUILD, &[("PTX_CACHE_DIR", "off")])
        .succeeds(&[]);
    project.module()
}

#[track_caller]
fn assert_right(project: &Project, expected: &Built) {
    project.build(BUILD).succeeds(&[]);
    assert!(project.module() == *expected);
}

fn chmod_package(project: &Project, mode: &str) {
    let mut chmod = Command::new("chmod");
    chmod.args(["-R", mode]).arg(project.path(""));
    Ran::of(&mut chmod).succeeds(&[]);
}

#[test]
fn a_killed_build_and_damaged_entries_serve_nothing_wrong() {
    let project = project(&[("k.cu", KERNEL)]);
    let expected = fresh(&project);
    for tool in ["cicc", "ptxas"] {
        // After this tool has run, its output is cut short and the build script is killed.
        let body =
            format!("\"$@\"; [ $tool = {tool} ] || exit 0; truncate -s 100 unit.*; kill -9 $PPID");
        let wrapper = wrapper(&project, &body);
        project
            .build_with(BUILD, &[("PTX_COMPILER_WRAPPER", &wrapper)])
            .fails(&[]);
    }
    assert_right(&project, &expected);
    assert!(files_below(&project.path("../out/ptx/scratch")).is_empty());

    // Half of the entries are cut short, and the others have one bit changed.
    for (index, path) in files_below(&project.path("../cache")).iter().enumerate() {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        if index % 2 == 0 {
            bytes.truncate(middle)
        } else {
            bytes[middle] ^= 1
        }
        fs::write(path, bytes).unwrap();
    }
    assert_right(&project, &expected);
}

#[test]
fn an_unwritable_cache_and_read_only_sources_are_no_error() {
    let project = project(&[("k.cu", KERNEL), ("../a-file", "")]);
    let expected = fresh(&project);
    chmod_package(&project, "a-w");
    // These refuse writes even from root.
    for cache in [
        project.path("../a-file/cache"),
        "/proc/no-cache".into(),
        "/dev/full".into(),
    ] {
        project
            .build_with(BUILD, &[("PTX_CACHE_DIR", cache.to_str().unwrap())])
            .succeeds(&[]);
        assert!(project.module() == expected);
    }
    assert_eq!(files_below(&project.path("")), [project.path("k.cu")]);
    // The temporary directory could not be removed otherwise.
    chmod_package(&project, "u+w");
}

#[test]
fn a_header_edited_during_the_compile_is_noticed() {
    let project = project(&[
        (
            "k.cu",
            "#include \"a.h\"\n__global__ void k(int* x) { *x = A; }",
        ),
        ("a.h", "#define A 1\n"),
    ]);
    // This host compiler edits the header once, just after it has read it.
    let host = r#"#!/bin/sh
        g++ "$@"
        case "$*" in *k.cu) mkdir ../once && echo '#define A 2' > a.h;; esac 2>/dev/null
        exit 0"#;
    project.write("../host", host);
    let arguments = format!("{BUILD} host_compiler=../host");
    project.build(&arguments).succeeds(&[]);
    project.build(&arguments).succeeds(&[]);
    let after_edit = project.module();

    assert!(
        fs::read_to_string(project.path("a.h"))
            .unwrap()
            .contains('2')
    );
    assert!(after_edit == fresh(&project));
}

#[test]
fn four_builds_at_once_share_the_work() {
    let project = project(&[("k.cu", KERNEL)]);
    let expected = fresh(&project);
    // The pause makes the builds overlap.
    let wrapper = wrapper(&project, "echo $tool >> $log; sleep 1; exec \"$@\"");
    let build = |number: usize| {
        let out_dir = project.path(&format!("../out{number}"));
        let variables = [
            ("PTX_COMPILER_WRAPPER", &*wrapper),
            ("OUT_DIR", out_dir.to_str().unwrap()),
        ];
        project.build_with(BUILD, &variables).succeeds(&[]);
        assert!(Built::all_in(&out_dir)[0] == expected);
    };
    std::thread::scope(|scope| {
        for number in 0..4 {
            scope.spawn(move || build(number));
        }
    });
    assert_eq!(take_log(&project), "cicc ptxas");
}
