//! Plain `char` is signed on x86-64 and unsigned on Arm, and kernels get the target's.

#![cfg(target_arch = "x86_64")]

use crate::*;

const ARM: (&str, &str) = ("TARGET", "aarch64-unknown-linux-gnu");
const NO_TOOLKIT: (&str, &str) = ("NVCC", "no-toolkit");

#[test]
fn an_old_bundle_without_char_serves_arm() {
    let project = project(&[]);
    project.copy_from(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/bundle-v1").as_ref());
    let build = "dir=kernels archs=80-real prebuilt=prebuilt";
    let output = project.build_with(build, &[ARM, NO_TOOLKIT]).succeeds(&[]);
    assert!(!output.contains("cargo:warning"), "{output}");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_bundle_serves_the_other_sign_only_if_that_cannot_matter() {
    let source = "__global__ void k(int* x, unsigned char) { *x = 1000 + Byte(200); }";
    let project = project(&[("k.cu", source)]);
    let build = |more: &str| format!("file=k.cu archs=compute_80 prebuilt=prebuilt {more}");
    let writes = |value: &str| {
        let ptx = String::from_utf8(project.module().image("compute_80")).unwrap();
        assert!(ptx.contains(&format!(", {value};")), "{ptx}");
    };

    let in_setting = build("define=Byte=char");
    project.vendor(&in_setting, &[]);
    writes("944");
    project.build_with(&in_setting, &[ARM]).succeeds(&[]);
    writes("1200");
    // Old bundles record no sign.
    project.edit("prebuilt/bundle.json", "\"char_sign\": \"signed\",", "");
    project
        .build_with(&in_setting, &[ARM, NO_TOOLKIT])
        .fails(&["its `char` is signed, unlike this target's, and a setting may"]);

    let bundle_for_arm = |definition: &str| {
        project.write("k.cu", format!("{definition}\n{source}"));
        project.vendor(&build(""), &[]);
        project.build_with(&build(""), &[ARM, NO_TOOLKIT])
    };
    bundle_for_arm("using Byte = char;").fails(&["and k.cu may depend on that"]);
    bundle_for_arm("using Byte = signed char;").succeeds(&[]);
}
