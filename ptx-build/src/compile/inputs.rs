//! The files that decide what the preprocessor writes, and whether they have changed.

use crate::cargo::lock;
use ptx_toolkit::Key;
use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
    time::{Duration, SystemTime},
};

/// File dates come from a clock that may lag by this much.
pub(super) const CLOCK_LAG: Duration = Duration::from_millis(20);

/// What one run of the preprocessor depended on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    /// The user's files that it read.
    pub(crate) own: Vec<PathBuf>,
    /// The toolkit's and the system's.
    pub(crate) foreign: Vec<PathBuf>,
    /// The user's folders in which a new header could be found before a present one.
    pub(crate) dirs: Vec<PathBuf>,
    /// The names that `__has_include` asked about.
    pub(crate) probed: Vec<PathBuf>,
}

pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

impl Inputs {
    pub(crate) fn new(files: Vec<(PathBuf, bool)>, search: &[PathBuf]) -> Self {
        let mut inputs = Self::default();
        // Markers also name `<built-in>` and whatever `#line` makes up.
        for (path, is_users) in files.into_iter().filter(|(path, _)| path.is_file()) {
            if is_users || search.iter().any(|dir| path.starts_with(dir)) {
                &mut inputs.own
            } else {
                &mut inputs.foreign
            }
            .push(path);
        }
        let folder = |path: &PathBuf| {
            path.parent()
                .filter(|dir| !dir.as_os_str().is_empty())
                .unwrap_or(".".as_ref())
                .to_owned()
        };
        inputs.dirs =
            BTreeSet::from_iter(inputs.own.iter().map(folder).chain(search.iter().cloned()))
                .into_iter()
                .collect();
        for text in inputs.own.iter().filter_map(|path| fs::read(path).ok()) {
            let text = String::from_utf8_lossy(&text);
            let names = text
                .split("__has_include")
                .skip(1)
                .filter_map(|after| after.lines().next()?.split(['"', '<', '>']).nth(1));
            inputs
                .probed
                .extend(names.filter(|name| !name.is_empty()).map(PathBuf::from));
        }
        inputs
    }

    /// The files in the user's folders that are named like an input, and so could stand in for one.
    pub(crate) fn lookalikes(&self) -> BTreeSet<PathBuf> {
        let paths = || self.own.iter().chain(&self.foreign).chain(&self.probed);
        let files: HashSet<_> = paths().filter_map(|path| path.file_name()).collect();
        let parents: HashSet<_> = paths().filter_map(|path| path.parent()).collect();
        let folders: HashSet<_> = parents.iter().flat_map(|parent| parent.iter()).collect();
        let probed = self
            .dirs
            .iter()
            .flat_map(|dir| self.probed.iter().map(move |name| dir.join(name)));
        let mut found: BTreeSet<_> = probed.filter(|path| path.is_file()).collect();
        let (mut waiting, mut seen) = (self.dirs.clone(), HashSet::new());
        while let Some(dir) = waiting.pop() {
            if !dir.canonicalize().is_ok_and(|real| seen.insert(real)) {
                continue;
            }
            let mut names: Vec<_> = fs::read_dir(&dir)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name())
                .collect();
            names.sort();
            for name in names {
                if files.contains(&*name) && dir.join(&name).is_file() {
                    found.insert(dir.join(name));
                } else if folders.contains(&*name) {
                    waiting.push(dir.join(name));
                }
            }
        }
        found
    }

    /// The hash of all their contents; nothing if one is gone or may have changed after `since`.
    pub(super) fn fingerprint(&self, digests: &Digests, since: SystemTime) -> Option<Key> {
        let lookalikes = self.lookalikes();
        let mut paths = self.own.iter().chain(&self.foreign).chain(&lookalikes);
        let add = |hasher: ptx_toolkit::Hasher, path: &PathBuf| {
            Some(
                hasher
                    .add(path.as_os_str().as_encoded_bytes())
                    .add(digests.of(path, since)?),
            )
        };
        Some(paths.try_fold(Key::for_purpose("inputs"), add)?.finish())
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (tag, paths) in (1..).zip([&self.own, &self.foreign, &self.dirs, &self.probed]) {
            for path in paths {
                bytes.push(tag);
                bytes.extend_from_slice(path.as_os_str().as_encoded_bytes());
                bytes.push(0);
            }
        }
        bytes
    }

    pub(super) fn decode(bytes: &[u8]) -> Self {
        let mut lists: [Vec<PathBuf>; 4] = Default::default();
        for (tag, path) in bytes
            .split(|&byte| byte == 0)
            .filter_map(<[u8]>::split_first)
        {
            lists[usize::from(tag - 1) % 4].push(path_from_bytes(path));
        }
        let [own, foreign, dirs, probed] = lists;
        Self {
            own,
            foreign,
            dirs,
            probed,
        }
    }
}

/// The hashes of files, each read once for as long as it stays the same.
#[derive(Default)]
pub(super) struct Digests(Mutex<HashMap<std::ffi::OsString, (SystemTime, Key)>>);

impl Digests {
    fn of(&self, path: &Path, since: SystemTime) -> Option<Key> {
        let settled = || last_change(path).filter(|&changed| changed + lag_of(changed) <= since);
        let changed = settled()?;
        if let Some(&(_, key)) = lock(&self.0)
            .get(path.as_os_str())
            .filter(|(known, _)| *known == changed)
        {
            return Some(key);
        }
        let key = Key::of(fs::read(path).ok()?);
        settled().filter(|after| *after == changed)?;
        lock(&self.0).insert(path.into(), (changed, key));
        Some(key)
    }
}

/// A date without a fraction comes from a file system that counts in whole seconds, or in two.
fn lag_of(date: SystemTime) -> Duration {
    let whole = date
        .duration_since(SystemTime::UNIX_EPOCH)
        .is_ok_and(|time| time.subsec_nanos() == 0);
    if whole {
        Duration::from_secs(2)
    } else {
        CLOCK_LAG
    }
}

/// When the file, or the link to it, last changed. On Unix this is a date that no tool can set.
fn last_change(path: &Path) -> Option<SystemTime> {
    let changed = |file: fs::Metadata| {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            SystemTime::UNIX_EPOCH.checked_add(Duration::new(
                file.ctime().try_into().ok()?,
                file.ctime_nsec() as u32,
            ))
        }
        #[cfg(not(unix))]
        file.modified().ok()
    };
    changed(path.metadata().ok()?).max(changed(path.symlink_metadata().ok()?))
}
