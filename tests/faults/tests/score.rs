//! Holds the checker to the score that docs/cpu.md gives.

use std::process::Command;

#[test]
fn the_faults_are_found_and_no_fix_is_reported() {
    let mut faults = Command::new(env!("CARGO_BIN_EXE_faults"));
    let ran = faults.arg("cpu").output().unwrap();
    let printed = String::from_utf8_lossy(&ran.stdout);
    assert!(ran.status.success(), "{printed}");

    let mut missed = Vec::from_iter(printed.lines().filter(|line| line.starts_with("missed")));
    missed.sort_unstable();
    let unseen = [
        "missed faulty_arrays_overlap",
        "missed faulty_fresh_output_read",
    ];
    assert_eq!(missed, unseen, "{printed}");
    assert!(printed.contains("38 of 40 faults are found"), "{printed}");
}
