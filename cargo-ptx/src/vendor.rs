//! `cargo ptx vendor`: writes or checks the bundle that lets a package build without a toolkit.

use crate::{
    package::{Package, Selection},
    report::{self, Outcome, size},
};
use ptx_build::tooling::{BundleOptions, VENDOR_VARIABLE, Vendored, write_bundles};
use std::path::PathBuf;

/// crates.io takes 10 MB, and fatbins do not compress any further.
const NEAR_REGISTRY_LIMIT: u64 = 8_000_000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Writes nothing, and fails if the bundle does not match the sources; needs no toolkit
    #[arg(long)]
    check: bool,
    /// Writes only the kernels' signatures, which is enough for docs.rs and editors
    #[arg(long, conflicts_with = "check")]
    signatures_only: bool,
    /// Accepts sources and headers outside the package, for a package that is never published
    #[arg(long, conflicts_with = "check")]
    allow_outside: bool,
}

/// What the package's build script is asked to do.
#[derive(Clone, Copy)]
enum Task {
    /// Fail unless the bundle matches the sources.
    Check,
    /// Compile everything that the bundle will hold.
    Write,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let selection = &arguments.selection;
    let package = selection.find()?;
    if arguments.check {
        run_build_script(selection, &package, Task::Check)?;
        report::status(
            "Checked",
            format!("`{}`: its bundle matches its sources", package.name),
        );
    } else {
        let built = run_build_script(selection, &package, Task::Write)?;
        let options = BundleOptions {
            signatures_only: arguments.signatures_only,
            allow_outside: arguments.allow_outside,
        };
        let bundles = write_bundles(&built, &package.root, options)?;
        for bundle in &bundles {
            describe(bundle);
        }
        warn_if_too_large(&bundles);
    }
    Ok(())
}

fn run_build_script(selection: &Selection, package: &Package, task: Task) -> Outcome<PathBuf> {
    // Dependencies' build scripts see the variable too, so it names the package that is meant.
    let request = match task {
        Task::Check => format!("check {}", package.name),
        Task::Write => format!("write {}", package.name),
    };
    let check_only = match task {
        Task::Check => "1",
        Task::Write => "0",
    };
    let variables = [
        (VENDOR_VARIABLE, request.as_str()),
        ("PTX_CHECK_ONLY", check_only),
        // A bundle is for everyone, so this machine's own choice of targets stays out of it.
        ("PTX_ARCHS", ""),
        ("CUDAARCHS", ""),
        ("CUDA_COMPUTE_CAP", ""),
    ];
    selection.build(package, &variables)
}

fn describe(bundle: &Vendored) {
    let dir = bundle.dir.display();
    let size = size(bundle.bytes);
    let modules = match bundle.modules {
        1 => "1 module".to_owned(),
        count => format!("{count} modules"),
    };
    report::status("Wrote", format!("{modules} to {dir} ({size})"));
}

fn warn_if_too_large(bundles: &[Vendored]) {
    let total = bundles.iter().map(|bundle| bundle.bytes).sum();
    if total > NEAR_REGISTRY_LIMIT {
        report::warning(format!(
            "the bundle takes {}, and crates.io takes 10 MB for the whole crate; \
             list fewer targets, use `Compression::Size`, or pass --signatures-only",
            size(total)
        ));
    }
}
