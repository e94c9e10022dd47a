//! Locks that keep processes from repeating work. Going without one does no other harm.
//!
//! The system frees the lock of a process that dies, but not of one that is suspended. So a holder
//! keeps renewing the date of the lock's file, and nobody waits for a file with an old date.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, SystemTime},
};

const RENEW_EVERY: Duration = Duration::from_millis(500);
/// It allows for a busy machine, and for file systems whose dates have steps of two seconds.
const EXPIRES_AFTER: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_millis(10);

/// Locks the file at `path` for as long as the result lives, unless its holder is suspended.
pub(crate) fn acquire(path: &Path) -> Option<Arc<File>> {
    fs::create_dir_all(path.parent()?).ok()?;
    // Truncating the file would renew its date.
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    let file = Arc::new(options.open(path).ok()?);
    while let Err(error) = file.try_lock() {
        let renewed = file.metadata().ok()?.modified().ok()?;
        // Another machine's clock may be ahead, and some file systems have no locks.
        let age = renewed.elapsed().unwrap_or_else(|ahead| ahead.duration());
        if age > EXPIRES_AFTER || !matches!(error, TryLockError::WouldBlock) {
            return None;
        }
        thread::sleep(RETRY_EVERY);
    }
    keep_renewing(&file);
    Some(file)
}

/// The sole right to make one entry of the cache.
pub(crate) struct EntryLock {
    path: PathBuf,
    _file: Option<Arc<File>>,
}

impl EntryLock {
    pub(crate) fn acquire(entry: &Path) -> Self {
        let path = entry.with_extension("lock");
        let _file = acquire(&path);
        Self { path, _file }
    }
}

impl Drop for EntryLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The files of this process's locks. One thread renews them, and ends when it empties the list.
fn held() -> MutexGuard<'static, Vec<Weak<File>>> {
    static HELD: Mutex<Vec<Weak<File>>> = Mutex::new(Vec::new());
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_renewing(file: &Arc<File>) {
    let renew = |file: Arc<File>| file.set_modified(SystemTime::now());
    let renew_all = move || loop {
        thread::sleep(RENEW_EVERY);
        let mut files = held();
        files.retain(|file| file.upgrade().map(renew).is_some());
        if files.is_empty() {
            return;
        }
    };
    let _ = renew(Arc::clone(file));
    let mut files = held();
    if !files.is_empty() || thread::Builder::new().spawn(renew_all).is_ok() {
        files.push(Arc::downgrade(file));
    }
}
