//! Compares the public API of ptx-build and ptx-runtime with the release's.
//!
//! cargo-semver-checks takes minutes to install, so CI relies on `tests/released` instead.

use crate::Result;
use xshell::{Shell, cmd};

const RELEASE: &str = "0e5de3f";

/// The features are named, because cudarc's API levels exclude each other.
const PACKAGES_AND_FEATURES: [(&str, &str); 2] = [
    ("ptx-build", "decompress"),
    (
        "ptx-runtime",
        "cpu,cuda-12000,dynamic,float8,half,include_dir,rtc,tracing",
    ),
];

/// The start of each report that is expected.
const EXPECTED: [&str; 4] = [
    // The changelog has the steps for these.
    "associated type Lend::Lent,",
    "trait HoleValues in file",
    // It is an alias now, which the tool does not follow.
    "struct ptx_runtime::InstanceFamily,",
    // The type was `impl HoleValues` before, so no call can have named it.
    "ptx_runtime::Instances::at takes 1 generic types instead of 0,",
];

pub(crate) fn run(sh: &Shell) -> Result {
    if cmd!(sh, "cargo semver-checks --version").output().is_err() {
        cmd!(
            sh,
            "cargo install cargo-semver-checks --locked --root target/tools"
        )
        .run()?;
    }
    for (package, features) in PACKAGES_AND_FEATURES {
        // Without a release type, the tool would accept any break that the version number allows.
        let output = cmd!(
            sh,
            "cargo semver-checks --baseline-rev {RELEASE} --release-type minor --color never"
        )
        .args(["--package", package])
        .args(["--only-explicit-features", "--features", features])
        .ignore_status()
        .output()?;
        let report = String::from_utf8(output.stdout)?;
        let breaks = breaks_in(&report);
        let is_expected = |found: &&str| EXPECTED.iter().any(|start| found.starts_with(start));
        let has_no_answer = !output.status.success() && breaks.is_empty();
        if has_no_answer || !breaks.iter().all(is_expected) {
            eprintln!("{}{report}", String::from_utf8_lossy(&output.stderr));
            return Err(format!("the comparison failed for {package}").into());
        }
        println!("{package} has {} breaks, all expected", breaks.len());
    }
    Ok(())
}

/// The lines that the tool lists under each failed check.
fn breaks_in(report: &str) -> Vec<&str> {
    let lists = report.split("Failed in:\n").skip(1);
    let lines = lists.flat_map(|list| list.lines().take_while(|line| line.starts_with("  ")));
    Vec::from_iter(lines.map(str::trim))
}
