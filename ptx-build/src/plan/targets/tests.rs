//! What each list of targets embeds.

use super::*;

fn archs(list: &str) -> Vec<Arch> {
    list.split(' ').map(|arch| arch.parse().unwrap()).collect()
}

fn request(list: &str) -> TargetRequest {
    TargetRequest {
        list: parse_list(list, "a test").unwrap(),
        origin: SCRIPTS_LIST,
        optional: vec![],
        overridden: vec![],
        min_arch: None,
        ptx_fallback: true,
        is_linked: false,
        is_for_arm: false,
    }
}

const CUDA_12_8: &str = "50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 101 120";
const CUDA_13: &str = "75 80 86 87 88 89 90 100 103 110 120 121";

/// A toolkit with some targets of each kind.
const SOME: &str = "75 80 86 90 100 103 120";

/// Each case is a list and what it embeds, with `80` for `sm_80`.
#[track_caller]
fn assert_embeds(toolkit: &str, is_for_arm: bool, cases: &[(&str, &str)]) {
    for (list, expected) in cases {
        let mut request = request(list);
        request.is_for_arm = is_for_arm;
        let embedded = request.select(&archs(toolkit), |_| true).unwrap().embedded;
        let embedded = ptx_manifest::join(embedded).replace("sm_", "");
        assert_eq!(embedded, *expected, "for {list}");
    }
}

#[test]
fn ptx_covers_the_gpus_above_and_between() {
    let cases = [
        ("80,90", "80, 90, compute_90"),
        ("80;86 89,120", "80, 86, 89, compute_89, 120, compute_120"),
        ("75,86", "75, compute_75, 86, compute_86"),
        (
            "all-major",
            "75, 80, 90, 100, compute_100, 120, compute_120",
        ),
        // The machine code of a Jetson covers no card.
        ("87,90", "87, compute_87, 90, compute_90"),
    ];
    assert_embeds(SOME, false, &cases);
}

#[test]
fn suffixes_and_forms_are_kept() {
    let cases = [
        ("90a", "90a"),
        ("sm_80,9.0a,100f", "80, compute_80, 90a, 100f"),
        ("80-real", "80"),
        ("80-virtual,compute_90a", "compute_80, compute_90a"),
        ("8.6+PTX,90-real", "86, compute_86, 90"),
    ];
    assert_embeds(SOME, false, &cases);
}

#[test]
fn a_minimum_with_a_suffix_joins_the_toolkits_lists() {
    for (list, min_arch, expected) in [
        ("all-major", "90a", "sm_90a"),
        ("all", "100f", "sm_100f"),
        ("all-major", "103a", "sm_103a"),
        ("all-major", "121a", ""),
        ("80", "90a", ""),
    ] {
        let mut request = request(list);
        request.min_arch = min_arch.parse().ok();
        let embedded = request.select(&archs(SOME), |_| true).unwrap().embedded;
        assert_eq!(ptx_manifest::join(embedded), expected);
    }
}

#[test]
fn misspellings_are_named() {
    for word in ["hopper", "8", "80-ptx", "compute_80+PTX", "native-real"] {
        let message = parse_list(word, "X").unwrap_err().to_string();
        assert!(message.contains(&format!("`{word}` in X")), "{message}");
    }
}

#[test]
fn on_arm_the_usual_lists_run_on_orin_and_thor() {
    let cases = [
        ("80,90", "80, compute_80, 90, compute_90"),
        ("all-major", "75, 80, 87, 90, 100, 110, 120, compute_120"),
        ("80,87,90", "80, 87, 90, compute_90"),
        ("80-real,90", "80, 90, compute_90"),
    ];
    assert_embeds(CUDA_13, true, &cases);
    let all_major = "50, 60, 70, 80, 87, 90, 100, 101, compute_101, 120, compute_120";
    assert_embeds(CUDA_12_8, true, &[("all-major", all_major)]);
}

#[test]
fn elsewhere_no_code_is_added_for_a_jetson() {
    let cases = [
        ("80,90", "80, 90, compute_90"),
        ("all-major", "75, 80, 90, 100, 110, 120, compute_120"),
    ];
    assert_embeds(CUDA_13, false, &cases);
}

#[test]
fn all_is_every_plain_target() {
    let cases = [("ALL", "75, 80, 86, 90, compute_90")];
    assert_embeds("75 80 86 90", false, &cases);
}

#[test]
fn a_plain_target_and_its_family_cannot_both_have_machine_code() {
    let message = request("100,100f").as_written().unwrap_err().to_string();
    assert!(message.contains("both 100 and 100f"), "{message}");
    let cases = [
        ("100,100a", "100, compute_100, 100a"),
        ("compute_100,100f", "compute_100, 100f"),
        // Nobody wrote the 100 here, so it gives way.
        ("all-major,100f", "90, compute_100, 100f"),
    ];
    assert_embeds("90 100", false, &cases);
}
