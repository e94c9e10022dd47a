//! `cargo ptx vendor`: writes or checks the bundle that lets a package build without a toolkit.

use crate::{
    package::{Package, Selection},
    report::{self, Outcome, size},
};
use ptx_build::tooling::{BundleOptions, Vendoring, write_bundles};
use ptx_toolkit::LICENCE_NOTICE;
use std::path::PathBuf;

/// crates.io takes 10 MB, and fatbins do not compress any further.
const NEAR_REGISTRY_LIMIT: u64 = 8_000_000;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Takes every member whose build script names a bundle, with its default or --all-features
    #[arg(long, conflicts_with_all = ["package", "features"])]
    workspace: bool,
    /// Writes nothing, and fails if the bundle does not match the sources; needs no toolkit
    #[arg(long)]
    check: bool,
    /// Writes only the kernels' signatures, which is enough for docs.rs and editors
    #[arg(long, conflicts_with = "check")]
    signatures_only: bool,
    /// Accepts sources and headers outside the package, for a package that is never published
    #[arg(long, conflicts_with = "check")]
    allow_outside: bool,
    /// Writes the code of the builds that have a `prebuilt_url` to archives in DIR, for you to upload
    #[arg(long, value_name = "DIR", conflicts_with_all = ["check", "signatures_only"])]
    archives: Option<PathBuf>,
    /// Adds NVIDIA's CUDA runtime to the archives of launchers, under NVIDIA's licence
    #[arg(long, requires = "archives")]
    with_runtime: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let selection = &arguments.selection;
    if !arguments.workspace {
        return vendor(arguments, &selection.find()?);
    }
    let mut packages = Vec::new();
    let mut failed = Vec::new();
    for member in selection.members()? {
        if selection.may_have_bundle(&member) {
            packages.push(member);
        } else if let Some(dir) = member.stored_bundle() {
            failed.push(format!(
                "with these features, `{name}` does not use its bundle in {}; pass --all-features, \
                 or vendor it with `-p {name} --features …`, or delete the bundle",
                dir.display(),
                name = member.name,
            ));
        }
    }
    if packages.is_empty() && failed.is_empty() {
        return Err(
            "no package of the workspace has a bundle; add `.prebuilt(\"prebuilt\")`".into(),
        );
    }
    // Each is built alone, so that no other member turns on its features.
    let failure = |package| Some(vendor(arguments, package).err()?.to_string());
    failed.extend(packages.iter().filter_map(failure));
    if !failed.is_empty() {
        return Err(failed.join("\n").into());
    }
    Ok(())
}

fn vendor(arguments: &Arguments, package: &Package) -> Outcome {
    let selection = &arguments.selection;
    let name = &package.name;
    if arguments.check {
        selection.build(package, &Vendoring::Check.variables(name))?;
        report::status(
            "Checked",
            format!("`{name}`: its bundle matches its sources"),
        );
        return Ok(());
    }

    let built = selection.build(package, &Vendoring::Write.variables(name))?;
    let options = BundleOptions {
        signatures_only: arguments.signatures_only,
        allow_outside: arguments.allow_outside,
        archives: arguments.archives.as_deref(),
        with_runtime: arguments.with_runtime,
    };
    let mut total = 0;
    for bundle in write_bundles(&built, &package.root, options)? {
        let dir = bundle.dir.display();
        let size = size(bundle.bytes);
        let modules = match bundle.modules {
            1 => "1 module".to_owned(),
            count => format!("{count} modules"),
        };
        report::status("Wrote", format!("{modules} to {dir} ({size})"));
        total += bundle.bytes;
        for archive in &bundle.archives {
            let size = report::size(archive.metadata()?.len());
            report::status("Wrote", format!("{} ({size})", archive.display()));
        }
        if arguments.archives.is_some() && bundle.archives.is_empty() {
            report::warning(format!(
                "{dir} has no archives; its `Build` needs a `prebuilt_url`"
            ));
        } else if arguments.with_runtime {
            report::warning(format!(
                "archives of launchers hold the CUDA runtime. {LICENCE_NOTICE}"
            ));
        }
        for platform in &bundle.dropped_platforms {
            report::warning(format!(
                "dropped what was out of date for {platform}; vendor there again"
            ));
        }
    }
    if total > NEAR_REGISTRY_LIMIT {
        report::warning(format!(
            "the bundle takes {}, and crates.io takes 10 MB for the whole crate; \
             list fewer targets, use `Compression::Size`, or move the code out with `prebuilt_url`",
            size(total)
        ));
    }
    Ok(())
}
