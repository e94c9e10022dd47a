//! A content-addressed store that processes share. Trouble with it is only ever a miss.

use crate::{Env, Key, temp::unique_name};
use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, SystemTime},
};

/// The folder of this format. Eviction touches nothing outside it.
const FORMAT: &str = "entries-v1";
const DEFAULT_LIMIT: u64 = 5 << 30;
/// After this long, a temporary file belongs to a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

/// The byte strings that one entry holds.
pub type Parts<const N: usize> = [Vec<u8>; N];

/// The cache on disk, or none if it is turned off.
#[derive(Debug, Default)]
pub struct Cache {
    dir: Option<PathBuf>,
    limit: u64,
    has_grown: AtomicBool,
}

/// How full a cache is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The number of entries.
    pub entries: usize,
    /// Their bytes.
    pub bytes: u64,
}

impl Cache {
    /// The cache that `PTX_CACHE_DIR` and `PTX_CACHE_SIZE` describe.
    pub fn from_env() -> Result<Self, String> {
        if Env::unwatched("PTX_CACHE_DIR").is_some_and(|dir| dir == "off") {
            return Ok(Self::default());
        }
        let limit = match Env::unwatched("PTX_CACHE_SIZE") {
            None => DEFAULT_LIMIT,
            Some(text) => text.to_str().and_then(parse_size).ok_or_else(|| {
                format!(
                    "PTX_CACHE_SIZE is `{}`; write a size like 500M or 10G",
                    text.display()
                )
            })?,
        };
        let dir = Env::chosen_cache_dir().or_else(Env::default_cache_dir);
        Ok(dir.map_or_else(Self::default, |dir| Self::new(&dir, limit)))
    }

    fn new(dir: &Path, limit: u64) -> Self {
        Self {
            dir: Some(dir.join(FORMAT)),
            limit,
            has_grown: AtomicBool::new(false),
        }
    }

    /// The folder that holds the entries.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    /// The most bytes that it keeps.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    fn path(&self, key: Key) -> Option<PathBuf> {
        Some(
            self.dir
                .as_ref()?
                .join(format!("{key:.2}"))
                .join(key.to_string()),
        )
    }

    /// The entry, if it is there and whole.
    pub fn get<const N: usize>(&self, key: Key) -> Option<Parts<N>> {
        let path = self.path(key)?;
        let bytes = fs::read(&path).ok()?;
        let (stored_checksum, mut rest) = bytes.split_at_checked(32)?;
        let mut parts = [const { Vec::new() }; N];
        for part in &mut parts {
            let (len, after) = rest.split_first_chunk()?;
            let (data, after) =
                after.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
            (*part, rest) = (data.to_vec(), after);
        }
        if stored_checksum != checksum(key, &parts).as_ref() {
            return None;
        }
        // The date says when an entry was last used.
        let _ = File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        Some(parts)
    }

    /// Stores an entry if it can. Readers see all of it or none.
    pub fn put(&self, key: Key, parts: &[Vec<u8>]) {
        let Some(path) = self.path(key) else { return };
        let temporary = path.with_file_name(unique_name());
        let write = || {
            let mut file = create(&temporary)?;
            file.write_all(checksum(key, parts).as_ref())?;
            for part in parts {
                file.write_all(&(part.len() as u64).to_le_bytes())?;
                file.write_all(part)?;
            }
            drop(file);
            fs::rename(&temporary, &path)
        };
        if write().is_err() {
            let _ = fs::remove_file(&temporary);
        }
        self.has_grown.store(true, Ordering::Relaxed);
    }

    /// The entry, made by `make` if it is missing. Others who want the same key wait for it.
    pub fn get_or_make<const N: usize, E>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<Parts<N>, E>,
    ) -> Result<Parts<N>, E> {
        if let Some(parts) = self.get(key) {
            return Ok(parts);
        }
        let lock_path = self.path(key).map(|path| path.with_extension("lock"));
        let _lock = lock_path
            .as_ref()
            .and_then(|path| create(path).ok())
            .inspect(|file| _ = file.lock());
        let result = match self.get(key) {
            Some(parts) => Ok(parts),
            None => make().inspect(|parts| self.put(key, parts)),
        };
        if let Some(path) = lock_path {
            let _ = fs::remove_file(path);
        }
        result
    }

    /// Evicts the least recently used entries, if this process added some and the limit is passed.
    pub fn trim(&self) {
        if !self.has_grown.swap(false, Ordering::Relaxed) {
            return;
        }
        let mut entries = self.entries();
        entries.sort_unstable();
        let mut total: u64 = entries.iter().map(|(_, len, _)| len).sum();
        for (_, len, path) in entries {
            if total <= self.limit {
                break;
            }
            let _ = fs::remove_file(path);
            total -= len;
        }
    }

    /// How much it holds.
    pub fn usage(&self) -> Usage {
        let entries = self.entries();
        Usage {
            entries: entries.len(),
            bytes: entries.iter().map(|(_, len, _)| len).sum(),
        }
    }

    /// Removes every entry.
    pub fn clear(&self) -> io::Result<()> {
        self.dir
            .as_ref()
            .filter(|dir| dir.exists())
            .map_or(Ok(()), fs::remove_dir_all)
    }

    fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let list = |dir: &Path| fs::read_dir(dir).into_iter().flatten().flatten();
        let files = self
            .dir
            .iter()
            .flat_map(|dir| list(dir))
            .flat_map(|shard| list(&shard.path()));
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok()?;
            let used = metadata.modified().ok()?;
            if file.file_name().len() == 64 {
                return Some((used, metadata.len(), file.path()));
            }
            if used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_file(file.path());
            }
            None
        };
        files.filter_map(describe).collect()
    }
}

/// Covers the key too, so that an entry under the wrong name is refused.
fn checksum(key: Key, parts: &[Vec<u8>]) -> Key {
    parts
        .iter()
        .fold(Key::for_purpose("entry").add(key), |hasher, part| {
            hasher.add(part)
        })
        .finish()
}

fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create(path)
}

fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let unit = unit.trim().trim_end_matches('B').trim_end_matches('I');
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit)?;
    number.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicUsize;

    #[test]
    fn any_damage_is_a_miss() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::new(dir.path(), 1 << 20), Key::of("k"));
        let parts = [b"code".to_vec(), b"log".to_vec()];
        cache.put(key, &parts);
        assert_eq!(cache.get(key), Some(parts));
        let path = cache.path(key).unwrap();
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.get::<2>(key), None, "byte {at}");
            }
        }
        let other = Key::of("other");
        create(&cache.path(other).unwrap())
            .unwrap()
            .write_all(&whole)
            .unwrap();
        assert_eq!(cache.get::<2>(other), None);
    }

    #[test]
    fn the_least_recently_used_goes_first() {
        let dir = tempfile::tempdir().unwrap();
        let cache = Cache::new(dir.path(), 2500);
        let keys = ["a", "b", "c"].map(Key::of);
        for (age, key) in [30, 20, 10].into_iter().zip(keys) {
            cache.put(key, &[vec![0; 1000]]);
            let file = File::options()
                .write(true)
                .open(cache.path(key).unwrap())
                .unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age))
                .unwrap();
        }
        cache.get::<1>(keys[0]).unwrap();
        cache.trim();
        assert_eq!(
            keys.map(|key| cache.get::<1>(key).is_some()),
            [true, false, true]
        );
    }

    #[test]
    fn concurrent_requests_make_an_entry_once() {
        let dir = tempfile::tempdir().unwrap();
        let made = AtomicUsize::new(0);
        let make = || {
            made.fetch_add(1, Ordering::Relaxed);
            std::thread::sleep(Duration::from_millis(50));
            Ok::<_, ()>([vec![7]])
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    assert_eq!(
                        Cache::new(dir.path(), 1 << 20).get_or_make(Key::of("k"), make),
                        Ok([vec![7]])
                    );
                });
            }
        });
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn sizes() {
        let sizes = ["12", "5k", "500MB", "2 GiB", "G", "1.5G", "99999999999T"].map(parse_size);
        assert_eq!(
            sizes,
            [
                Some(12),
                Some(5120),
                Some(500 << 20),
                Some(2 << 30),
                None,
                None,
                None
            ]
        );
    }
}
