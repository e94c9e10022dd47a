//! Gets an archive into the machine's cache, and unpacks it for one build.

use super::{
    archive,
    format::{Archive, File, Record},
    http,
    read::why_macros_differ,
};
use crate::{
    error::{Error, ErrorKind, Result},
    exec::{Script, progress},
    plan::{ModulePlan, TargetRequest},
};
use ptx_toolkit::{ARCHIVE_PREFIX, Download, Key, Mirror, TempDir, without_credentials};
use std::{
    fs,
    io::{self, Read},
    path::Path,
    time::{Duration, Instant},
};

const REPORT_EVERY: Duration = Duration::from_secs(3);
/// How many bytes are copied between two looks at the clock.
const STEP: u64 = 16 << 10;
/// A transfer that takes longer for a [`STEP`] has all but stalled.
const SLOWEST_STEP: Duration = Duration::from_secs(60);

/// Unpacks the smallest archive that has the requested targets of all these modules.
pub(super) fn fetch_smallest(
    script: &Script,
    url: &str,
    modules: &[(&ModulePlan<'_>, &Record)],
    request: &TargetRequest,
) -> Result<TempDir> {
    let mut candidates = Vec::from_iter(&modules[0].1.archives);
    for (plan, record) in modules {
        // The whole list decides what a GPU needs, since another archive may have better code.
        let needed = request.needs_of(&record.targets)?;
        let mut serving = Vec::from_iter(&record.archives);
        serving.retain(|Archive { targets, .. }| {
            needed.iter().all(|target| targets.contains(target))
                && why_macros_differ(script, plan, &needed, targets).is_none()
        });
        candidates.retain(|each| serving.iter().any(|archive| archive.file == each.file));
    }
    // Of two that have one size, the later is for a single target.
    let smallest = candidates
        .into_iter()
        .rev()
        .min_by_key(|each| each.file.size);
    let Archive { file, version, .. } = smallest
        .ok_or_else(|| ErrorKind::Bundle.with("no archive has code for just these targets"))?;

    let download = Download {
        name: &format!("{ARCHIVE_PREFIX}{:.32}", Key::of(&file.hash)),
        description: &format!("the archive {}", file.name),
        fallback: Some(&script.out_dir),
    };
    let find = |dir: &Path| Some(dir.join("bundle.tar")).filter(|path| has_hash(path, file));
    let path = download.get(find, |dir, mirror| {
        let is_local = matches!(mirror, Some(Mirror::Dir(_)));
        let of_version = |version: &str| match mirror {
            Some(mirror) => mirror.address_of(&file.name),
            None => url
                .replace("{version}", version)
                .replace("{file}", &file.name),
        };
        // A release that leaves the kernels as they are may come with no upload of its own.
        let mut addresses = vec![of_version(&Script::cargo_variable("CARGO_PKG_VERSION"))];
        addresses.extend((!version.is_empty()).then(|| of_version(version)));
        addresses.dedup();
        let mut failures = Vec::new();
        for mut address in addresses {
            if !is_local {
                address = address.replace(' ', "%20");
            }
            match fetch(&address, is_local, file, &dir.join("bundle.tar")) {
                Ok(()) => return Ok(()),
                Err(cause) => failures.push(format!("cannot get {address} ({cause})")),
            }
        }
        Err(ptx_toolkit::Error::Install(failures.join(", and ")))
    })?;

    let unpacked = script.new_scratch_dir()?;
    let write = |name: &str, contents: &mut dyn Read| {
        io::copy(contents, &mut fs::File::create(unpacked.path().join(name))?).map(drop)
    };
    archive::read(&path, write).map_err(Error::io("unpack", &path))?;
    Ok(unpacked)
}

fn has_hash(path: &Path, file: &File) -> bool {
    Key::of_file(path).is_ok_and(|hash| hash.to_string() == file.hash)
}

/// Writes the archive to `path`, and fails unless it is the right one and well formed.
fn fetch(address: &str, is_local: bool, file: &File, path: &Path) -> io::Result<()> {
    let save = |source: &mut dyn Read| save(source, file, path, &without_credentials(address));
    if is_local {
        save(&mut fs::File::open(address)?)?;
    } else {
        http::get(address, file.size, save)?;
    }
    if !has_hash(path, file) {
        return Err(io::Error::other("its hash differs from the recorded one"));
    }
    archive::read(path, |_, _| Ok(()))
}

/// Copies exactly as many bytes as the file has.
fn save(source: &mut dyn Read, file: &File, path: &Path, shown: &str) -> io::Result<()> {
    let size = file.size;
    let mut destination = fs::File::create(path)?;
    let mut done = 0;
    let mut next_report = Instant::now();
    loop {
        let start = Instant::now();
        if start >= next_report {
            next_report = start + REPORT_EVERY;
            let megabytes = size as f64 / 1e6;
            let percent = 100 * done / size.max(1);
            progress::show(&format!(
                " Downloading {shown}: {percent}% of {megabytes:.1} MB"
            ));
        }
        // One byte more than is left shows that there are too many.
        let step = STEP.min((size - done).saturating_add(1));
        let copied = io::copy(&mut source.take(step), &mut destination)?;
        done += copied;
        if done > size {
            return Err(io::Error::other(format!(
                "it has more than the recorded {size} bytes"
            )));
        }
        if copied < step {
            break;
        }
        if start.elapsed() > SLOWEST_STEP {
            return Err(io::ErrorKind::TimedOut.into());
        }
    }
    if done < size {
        let message = format!("it ends after {done} of {size} bytes");
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
    }
    Ok(())
}
