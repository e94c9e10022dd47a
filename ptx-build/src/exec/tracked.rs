//! Caches results that depend on whichever files a preprocessor turns out to read.
//!
//! It takes two entries. The first is found by the settings, and lists the files that the last
//! run read, with a fingerprint of their contents. If the fingerprint still holds, it leads to the
//! second, which is the result.

use super::{
    cargo::Script,
    digests::{CLOCK_LAG, Digests},
    files,
    inputs::Inputs,
    sync::lock,
};
use crate::error::Result;
use ptx_toolkit::{Cache, Hasher, Key, Stored, stored};
use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex},
    time::{Instant, SystemTime},
};

/// The variables that add directories to the host compiler's search path.
pub(crate) const INCLUDE_PATH_VARIABLES: [&str; 2] = ["CPATH", "CPLUS_INCLUDE_PATH"];
/// The other variables that a host compiler reads when it preprocesses.
const OTHER_VARIABLES: [&str; 3] = ["INCLUDE", "CL", "SOURCE_DATE_EPOCH"];

/// A result, and the files that it was made from.
pub(crate) struct Tracked<T> {
    pub(crate) value: T,
    pub(crate) inputs: Arc<Inputs>,
}

/// What the last run with some settings read.
struct LastRun {
    /// Its [`Inputs`], still in their stored form, since they are often known already.
    inputs: Vec<u8>,
    fingerprint: Key,
}

stored!(LastRun {
    inputs,
    fingerprint
});

pub(crate) struct Tracker<'a> {
    script: &'a Script,
    cache: &'a Cache,
    created: Instant,
    digests: Digests,
    /// The inputs that were found unchanged. A file's targets mostly share theirs.
    unchanged: Mutex<HashMap<Key, Arc<Inputs>>>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(script: &'a Script, cache: &'a Cache) -> Self {
        Self {
            script,
            cache,
            created: Instant::now(),
            digests: Digests::default(),
            unchanged: Mutex::default(),
        }
    }

    /// What `run` gave for `source` under `settings` if none of its inputs has changed, or else
    /// what it gives now. Either way Cargo watches the inputs.
    pub(crate) fn get_or_run<T: Stored>(
        &self,
        settings: Hasher,
        source: &Path,
        run: impl FnOnce() -> Result<Tracked<T>>,
    ) -> Result<Tracked<T>> {
        let variables = INCLUDE_PATH_VARIABLES.iter().chain(&OTHER_VARIABLES);
        let key = settings
            .add_all(variables.map(|name| self.script.env.get(name).unwrap_or_default()))
            // With the source in the key, projects whose files have the same names do not displace
            // each other's entries.
            .add(files::read(source)?)
            .finish();
        if let Some(tracked) = self.recall(key) {
            return Ok(tracked);
        }

        // Files that were written just before the build must be seen to be older than this run.
        std::thread::sleep((2 * CLOCK_LAG).saturating_sub(self.created.elapsed()));
        let started = SystemTime::now();
        let tracked = run()?;
        self.watch(&tracked.inputs);
        // If a file changed during the run, nobody knows which version the result is from.
        if let Some(fingerprint) = tracked.inputs.fingerprint(&self.digests, started) {
            let mut inputs = Vec::new();
            tracked.inputs.store(&mut inputs);
            self.cache.put(result_key(key, fingerprint), &tracked.value);
            self.cache.put(
                key,
                &LastRun {
                    inputs,
                    fingerprint,
                },
            );
        }
        Ok(tracked)
    }

    fn recall<T: Stored>(&self, key: Key) -> Option<Tracked<T>> {
        let last_run: LastRun = self.cache.get(key)?;
        let inputs = self.unchanged_inputs(&last_run)?;
        let value = self.cache.get(result_key(key, last_run.fingerprint))?;
        Some(Tracked { value, inputs })
    }

    fn unchanged_inputs(&self, last_run: &LastRun) -> Option<Arc<Inputs>> {
        let identity = Key::for_purpose("last run")
            .add(&last_run.inputs)
            .add(last_run.fingerprint)
            .finish();
        if let Some(inputs) = lock(&self.unchanged).get(&identity) {
            return Some(Arc::clone(inputs));
        }
        let inputs = Arc::new(Inputs::load(&mut last_run.inputs.as_slice())?);
        if inputs.fingerprint(&self.digests, SystemTime::now())? != last_run.fingerprint {
            return None;
        }
        self.watch(&inputs);
        lock(&self.unchanged).insert(identity, Arc::clone(&inputs));
        Some(inputs)
    }

    fn watch(&self, inputs: &Inputs) {
        for path in inputs.paths_to_watch() {
            self.script.watch(path);
        }
    }
}

fn result_key(settings: Key, fingerprint: Key) -> Key {
    Key::for_purpose("tracked")
        .add(settings)
        .add(fingerprint)
        .finish()
}
