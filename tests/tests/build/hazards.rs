use crate::*;
use ptx_tests::files_below;

const BUILD: &str = "file=k.cu archs=80";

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

#[test]
fn a_killed_build_and_damaged_entries_serve_nothing_wrong() {
    let project = project(&[("k.cu", KERNEL)]);
    let expected = fresh(&project);
    for tool in ["cicc", "ptxas"] {
        let wrapper = wrapper(
            &project,
            &format!("\"$@\"; [ $tool = {tool} ] || exit 0; truncate -s 100 unit.*; kill -9 $PPID"),
        );
        project
            .build_with(BUILD, &[("PTX_COMPILER_WRAPPER", &wrapper)])
            .fails(&[]);
    }
    assert_right(&project, &expected);
    assert!(files_below(&project.path("../out/ptx/scratch")).is_empty());
    for (count, path) in files_below(&project.path("../cache")).iter().enumerate() {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        if count % 2 == 0 {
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
    Ran::of(
        Command::new("chmod")
            .args(["-R", "a-w"])
            .arg(project.path("")),
    )
    .succeeds(&[]);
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
    Ran::of(
        Command::new("chmod")
            .args(["-R", "u+w"])
            .arg(project.path("")),
    )
    .succeeds(&[]);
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
    project.write("../host", "#!/bin/sh\ng++ \"$@\"; case \"$*\" in *k.cu) mkdir ../once && echo '#define A 2' > a.h;; esac 2>/dev/null; exit 0");
    let [_, after] = [(); 2].map(|()| {
        project
            .build(&format!("{BUILD} host_compiler=../host"))
            .succeeds(&[]);
        project.module()
    });
    assert!(
        fs::read_to_string(project.path("a.h"))
            .unwrap()
            .contains('2')
            && after == fresh(&project)
    );
}

#[test]
fn four_builds_at_once_share_the_work() {
    let project = project(&[("k.cu", KERNEL)]);
    let (expected, wrapper) = (
        fresh(&project),
        wrapper(&project, "echo $tool >> $log; sleep 1; exec \"$@\""),
    );
    std::thread::scope(|scope| {
        for out in (0..4).map(|n| project.path(&format!("../out{n}"))) {
            let (project, wrapper, expected) = (&project, &wrapper, &expected);
            scope.spawn(move || {
                project
                    .build_with(
                        BUILD,
                        &[
                            ("PTX_COMPILER_WRAPPER", wrapper),
                            ("OUT_DIR", out.to_str().unwrap()),
                        ],
                    )
                    .succeeds(&[]);
                assert!(Built::all_in(&out)[0] == *expected);
            });
        }
    });
    assert_eq!(take_log(&project), "cicc ptxas");
}
