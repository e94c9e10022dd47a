//! Finds a target's C++ compiler and archiver as other Rust crates do.

use super::cargo::Script;

/// The `cc` crate only chooses the tools and their basic flags. It says nothing to Cargo.
pub(crate) fn cc_build(script: &Script, target: &str) -> cc::Build {
    watch_cc_variables(script, target);
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .target(target)
        .host(&Script::cargo_variable("HOST"))
        .out_dir(script.dir());
    build
        .opt_level(3)
        .debug(false)
        .pic(false)
        .warnings(false)
        .inherit_rustflags(false);
    build.cargo_metadata(false).cargo_warnings(false);
    build
}

/// Has Cargo watch each spelling of the variables through which the `cc` crate finds its tools.
fn watch_cc_variables(script: &Script, target: &str) {
    let target = target.replace(['\n', '\r'], "");
    for name in ["CXX", "CXXFLAGS", "AR"] {
        for spelling in [
            name.into(),
            format!("HOST_{name}"),
            format!("TARGET_{name}"),
            format!("{name}_{target}"),
            format!("{name}_{}", target.replace('-', "_")),
        ] {
            script.instruct("rerun-if-env-changed", &spelling);
        }
    }
}
