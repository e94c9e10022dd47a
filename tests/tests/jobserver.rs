//! Compilers share the slots of a real `cargo -j2` with Cargo's other jobs.
//!
//! One package has two files to assemble. A rival package's build script can hold the other slot
//! for that whole time. A wrapper around ptxas notes whether two ever ran at once.

use ptx_tests::project::{Project, Ran, nvcc};
use std::process::Command;

/// In tenths of a second, how long to wait for something that must happen.
const UNTIL_IT_HAPPENS: u32 = 1200;
/// In tenths of a second, how long to give something that must not happen.
const A_MOMENT: u32 = 10;

/// Hands the build script's process to a shell script, so that no dependency has to be compiled.
const BUILD_SCRIPT: &str = r#"
use std::{os::unix::process::CommandExt, process::Command};

fn main() {
    panic!("{}", Command::new("sh").arg("build.sh").exec());
}
"#;

/// `wait_for NAME TENTHS` waits for a file in `$SIGNALS`, and fails if it does not come.
const WAIT_FOR: &str = r#"
wait_for() {
    for _ in $(seq "$2"); do
        [ -e "$SIGNALS/$1" ] && return
        sleep 0.1
    done
    return 1
}
"#;

/// The first compiler waits for a second, so that no overlap is missed by being quick.
const WRAPPER: &str = r#"
if ! mkdir "$SIGNALS/compiling" 2>/dev/null; then
    touch "$SIGNALS/overlapped"
    exec "$@"
fi
mkdir "$SIGNALS/first" 2>/dev/null && wait_for overlapped "$PATIENCE"
"$@"
status=$?
rmdir "$SIGNALS/compiling"
exit $status
"#;

/// Two packages under one Cargo.
struct Workspace {
    project: Project,
}

impl Workspace {
    /// `prelude` is shell code that runs before the kernels are built.
    fn new(prelude: &str) -> Self {
        let manifest = "[workspace]\nresolver = \"3\"\nmembers = [\"kernels\", \"rival\"]\n";
        let workspace = Self {
            project: Project::new("", &[("Cargo.toml", manifest)]),
        };
        workspace.add_package(
            "kernels",
            &format!(
                "trap 'touch \"$SIGNALS/built\"' EXIT\n{prelude}\n\"$SCRIPT\" dir=. archs=80-real"
            ),
        );
        workspace.add_package(
            "rival",
            &format!("touch \"$SIGNALS/rival\"\nwait_for built {UNTIL_IT_HAPPENS}"),
        );
        for name in ["a", "b"] {
            let ptx = format!(
                ".version 7.0\n.target sm_80\n.address_size 64\n\
                 .visible .entry {name}()\n{{\nret;\n}}\n"
            );
            workspace.project.write(&format!("kernels/{name}.ptx"), ptx);
        }
        workspace
            .project
            .write("../wrapper", format!("#!/bin/sh{WAIT_FOR}{WRAPPER}"));
        workspace
    }

    fn add_package(&self, name: &str, build: &str) {
        let write = |file: &str, text: &str| self.project.write(&format!("{name}/{file}"), text);
        write(
            "Cargo.toml",
            &format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n"),
        );
        write("src/lib.rs", "");
        write("build.rs", BUILD_SCRIPT);
        write("build.sh", &format!("set -e{WAIT_FOR}{build}\n"));
    }

    /// Builds these packages, and tells whether two compilers ran at once.
    fn compilers_overlap(&self, packages: &str, patience: u32) -> bool {
        let path = |name| self.project.path(name);
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["check", "--offline", "-j2", packages])
            .current_dir(path(""))
            .env("CARGO_TARGET_DIR", path("../target"))
            .env("NVCC", nvcc())
            .env("PTX_CACHE_DIR", "off")
            .env("PTX_COMPILER_WRAPPER", path("../wrapper"))
            .env("SCRIPT", env!("CARGO_BIN_EXE_script"))
            .env("SIGNALS", path("../"))
            .env("PATIENCE", patience.to_string());
        // Cargo would join an outer jobserver, and ignore `-j2`.
        for name in [
            "CARGO_MAKEFLAGS",
            "MAKEFLAGS",
            "MFLAGS",
            "PTX_JOBS",
            "PTX_ARCHS",
        ] {
            cargo.env_remove(name);
        }
        Ran::of(&mut cargo).succeeds(&[]);
        assert!(path("../first").exists(), "the wrapper never ran");
        path("../overlapped").exists()
    }
}

#[test]
fn a_free_slot_is_taken() {
    let workspace = Workspace::new("");
    assert!(workspace.compilers_overlap("--package=kernels", UNTIL_IT_HAPPENS));
}

#[test]
fn a_slot_that_another_job_holds_is_left_alone() {
    let workspace = Workspace::new(&format!("wait_for rival {UNTIL_IT_HAPPENS}"));
    assert!(!workspace.compilers_overlap("--workspace", A_MOMENT));
}

/// Shows that it is the jobserver which keeps the compilers apart in the test above.
#[test]
fn without_the_jobserver_the_other_job_goes_unnoticed() {
    let workspace = Workspace::new(&format!(
        "wait_for rival {UNTIL_IT_HAPPENS}\nunset CARGO_MAKEFLAGS MAKEFLAGS MFLAGS"
    ));
    assert!(workspace.compilers_overlap("--workspace", UNTIL_IT_HAPPENS));
}
