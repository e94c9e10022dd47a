//! The crate that docs/launchers.md writes, as Cargo and `cargo ptx` treat it.

use crate::{
    command::{json, ptx},
    *,
};

const LIBRARY: &str = "#![deny(warnings)]\npub mod ffi;\npub mod macros;\npub mod typed;\n";

fn engine() -> Project {
    let project = package("engine", "\"cuda-12000\"", &[("src/lib.rs", LIBRARY)]);
    for listing in listings_in("docs/launchers.md") {
        project.write(listing.name.strip_prefix("engine/").unwrap(), listing.code);
    }
    project
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_documented_crate_builds_and_the_command_knows_its_launchers() {
    let _turn = turn();
    let project = engine();
    let signature = "int launch_scale(float* x, float by, int n, cudaStream_t stream)";
    Ran::of(&mut ptx(&project, "inspect")).succeeds(&[&format!("launcher {signature}")]);
    let launcher = &json(&mut ptx(&project, "inspect"))["modules"][0]["launchers"][0];
    assert_eq!(launcher["location"], "kernels/scale.cu:7");

    // What `bindings` prints compiles as it is, beside a module that only lists launchers.
    let printed = Ran::of(&mut ptx(&project, "bindings kernels/scale.cu")).succeeds(&[
        "Review their pointers",
        "fn launch_scale(x: &mut [f32], by: f32, n: i32, #[stream] stream: ",
        ") -> i32;",
        "fn scale_f64(x: &mut [f64], by: f64, n: i32);",
    ]);
    let library = format!(
        "{LIBRARY}ptx_runtime::embed!();\nptx_runtime::kernel! {{ pub mod scale; }}\n\
         pub mod printed {{ {printed} }}"
    );
    project.write("src/lib.rs", library);
    cargo(&project, "check").succeeds(&[]);
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn check_mode_takes_launchers_as_written_or_checks_them_against_a_bundle() {
    let _turn = turn();
    let project = engine();
    project.edit(
        "build.rs",
        ".compile()",
        ".prebuilt(\"prebuilt\").compile()",
    );
    let without_toolkit = |arguments, variable| {
        let mut command = in_package(env!("CARGO"), &project, arguments);
        Ran::of(command.env("NVCC", "no-toolkit").env("DOCS_RS", variable))
    };
    project.edit(
        "src/ffi.rs",
        "by: f32, n: i32, stream",
        "by: f64, n: i32, stream",
    );
    without_toolkit("check", "1").succeeds(&[]);

    project.edit("src/ffi.rs", "by: f64", "by: f32");
    Ran::of(&mut ptx(&project, "vendor")).succeeds(&[]);
    without_toolkit("doc --no-deps", "1").succeeds(&[]);
    without_toolkit("check", "").succeeds(&[]);

    project.edit(
        "src/ffi.rs",
        "by: f32, n: i32, stream",
        "by: f64, n: i32, stream",
    );
    for docs_rs in ["1", ""] {
        without_toolkit("check", docs_rs)
            .fails(&["`by` does not match `float by`", "kernels/scale.cu:7"]);
    }
}
