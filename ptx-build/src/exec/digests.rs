//! The hashes of input files, taken only from files that have stopped changing.

use super::lock;
use ptx_toolkit::{Cache, Key};
use std::{
    collections::{BTreeMap, HashMap},
    ffi::OsString,
    fs,
    path::Path,
    sync::Mutex,
    time::{Duration, SystemTime},
};

/// File dates come from a clock that may lag behind [`SystemTime::now`] by this much.
pub(super) const CLOCK_LAG: Duration = Duration::from_millis(20);
/// The same for a file system that counts in whole seconds, or like FAT in two.
const COARSE_CLOCK_LAG: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Digest {
    changed: SystemTime,
    hash: Key,
}

/// Reads each file once for as long as it stays the same.
#[derive(Default)]
pub(super) struct Digests {
    /// The keys are not paths, since those are hashed component by component, which is slow.
    known: Mutex<HashMap<OsString, Digest>>,
}

impl Digests {
    /// The file's hash, unless it is gone or may have changed after `since`.
    pub(super) fn of(&self, path: &Path, since: SystemTime) -> Option<Key> {
        let changed = last_change(path)?;
        if changed + lag_of(changed) > since {
            return None;
        }
        let known = lock(&self.known).get(path.as_os_str()).copied();
        if let Some(digest) = known.filter(|digest| digest.changed == changed) {
            return Some(digest.hash);
        }
        let hash = Key::of(fs::read(path).ok()?);
        if last_change(path)? != changed {
            return None;
        }
        lock(&self.known).insert(path.into(), Digest { changed, hash });
        Some(hash)
    }
}

/// The hash of a program. It is too large to read in every build, so the cache keeps the hash for
/// as long as the file stays untouched.
pub(super) fn of_program(path: &Path) -> Key {
    static KNOWN: Mutex<BTreeMap<Key, Key>> = Mutex::new(BTreeMap::new());
    let changed = last_change(path);
    let stamp = Key::for_purpose("program").add_program(path);
    let stamp = stamp.add(format!("{changed:?}")).finish();
    *lock(&KNOWN).entry(stamp).or_insert_with(|| {
        let cache = Cache::from_env().unwrap_or_default();
        cache.get(stamp).unwrap_or_else(|| {
            let is_settled = changed.is_some_and(|date| date + lag_of(date) < SystemTime::now());
            // A program may be runnable and yet not readable.
            let hash = Key::of_file(path).unwrap_or(stamp);
            if is_settled {
                cache.put(stamp, &hash);
            }
            hash
        })
    })
}

/// A date without a fraction comes from a file system with a coarse clock.
fn lag_of(date: SystemTime) -> Duration {
    match date.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(time) if time.subsec_nanos() == 0 => COARSE_CLOCK_LAG,
        _ => CLOCK_LAG,
    }
}

/// When the file, or the symbolic link to it, last changed.
fn last_change(path: &Path) -> Option<SystemTime> {
    let file = change_date(&path.metadata().ok()?);
    let link = change_date(&path.symlink_metadata().ok()?);
    file.max(link)
}

/// The ctime. Tools such as `cp -p` and `tar` set the mtime, but none can set this.
#[cfg(unix)]
fn change_date(file: &fs::Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let seconds = file.ctime().try_into().ok()?;
    let nanoseconds = file.ctime_nsec().try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn change_date(file: &fs::Metadata) -> Option<SystemTime> {
    file.modified().ok()
}
