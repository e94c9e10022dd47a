//! `cargo ptx vendor`.

use crate::{
    package::Selection,
    report::{DOUBTFUL, GOOD, Outcome, bytes, say},
};
use ptx_build::tooling::{VENDOR_VARIABLE, write_bundles};

/// crates.io takes 10 MB, and fatbins do not compress any further.
const NEAR_REGISTRY_LIMIT: u64 = 8_000_000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Writes nothing, and fails if the bundle does not match the sources; needs no toolkit
    #[arg(long)]
    check: bool,
    /// Leaves the code out, for a tiny bundle that serves docs.rs and editors
    #[arg(long, conflicts_with = "check")]
    signatures_only: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let package = arguments.selection.find()?;
    let built = arguments.selection.build(&package, |cargo| {
        cargo.env(
            VENDOR_VARIABLE,
            format!(
                "{} {}",
                if arguments.check { "check" } else { "write" },
                package.name
            ),
        );
        // A bundle is for everyone, so this machine's own choices stay out of it.
        for name in ["PTX_ARCHS", "CUDAARCHS", "CUDA_COMPUTE_CAP"] {
            cargo.env(name, "");
        }
        cargo.env("PTX_CHECK_ONLY", if arguments.check { "1" } else { "0" });
    })?;
    if arguments.check {
        say(
            GOOD,
            "Checked",
            format!("the bundle of `{}` matches its sources", package.name),
        );
        return Ok(());
    }
    let bundles = write_bundles(&built, &package.root, arguments.signatures_only)?;
    for bundle in &bundles {
        say(
            GOOD,
            "Wrote",
            format!(
                "{} modules to {} ({})",
                bundle.modules,
                bundle.dir.display(),
                bytes(bundle.bytes)
            ),
        );
        for path in &bundle.outside {
            say(
                DOUBTFUL,
                "warning:",
                format!(
                    "{path} lies outside the package, so the bundle will not match once it is published"
                ),
            );
        }
    }
    let total = bundles.iter().map(|bundle| bundle.bytes).sum();
    if total > NEAR_REGISTRY_LIMIT {
        let remedy = "list fewer targets, use `Compression::Size`, or pass --signatures-only";
        say(
            DOUBTFUL,
            "warning:",
            format!(
                "the bundle takes {}, and crates.io takes 10 MB for the whole crate; {remedy}",
                bytes(total)
            ),
        );
    }
    Ok(())
}
