//! Results that depend on whichever files a preprocessor turns out to read.

use super::{
    Context,
    inputs::{CLOCK_LAG, Inputs},
};
use crate::{
    cargo::lock,
    error::{self, Result},
};
use ptx_toolkit::{Hasher, Key, Parts};
use std::{path::Path, sync::Arc, time::SystemTime};

/// The variables that a host compiler reads when it preprocesses. The first two list folders.
pub(super) const VARIABLES: [&str; 5] = [
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "INCLUDE",
    "CL",
    "SOURCE_DATE_EPOCH",
];

impl Context<'_> {
    /// What `run` gave for `source` under `settings` if none of its inputs has changed, or else what it gives now.
    pub(crate) fn tracked<const N: usize>(
        &self,
        settings: Hasher,
        source: &Path,
        run: impl FnOnce() -> Result<(Inputs, Parts<N>)>,
    ) -> Result<(Arc<Inputs>, Parts<N>)> {
        let settings = settings
            .add(super::revision())
            .add_all(VARIABLES.map(|name| self.script.env.get(name).unwrap_or_default()));
        // The source is in the key so that projects with alike file names do not displace each other.
        let key = settings.add(error::read(source)?).finish();
        let result_key = |fingerprint: &[u8]| {
            Key::for_purpose("tracked")
                .add(key)
                .add(fingerprint)
                .finish()
        };
        if let Some([inputs, fingerprint]) = self.cache.get(key)
            && let Some(inputs) = self.verify(&inputs, &fingerprint)
            && let Some(parts) = self.cache.get(result_key(&fingerprint))
        {
            return Ok((inputs, parts));
        }
        // Files that were written just before the build must be seen to be older than this run.
        std::thread::sleep((2 * CLOCK_LAG).saturating_sub(self.started.elapsed()));
        let started = SystemTime::now();
        let (inputs, parts) = run()?;
        self.watch(&inputs);
        if let Some(fingerprint) = inputs.fingerprint(&self.digests, started) {
            self.cache.put(result_key(fingerprint.as_ref()), &parts);
            self.cache
                .put(key, &[inputs.encode(), fingerprint.as_ref().into()]);
        }
        Ok((Arc::new(inputs), parts))
    }

    fn verify(&self, encoded: &[u8], fingerprint: &[u8]) -> Option<Arc<Inputs>> {
        // A file's targets mostly share their inputs, which are then compared once.
        let claim = Key::for_purpose("claim")
            .add(encoded)
            .add(fingerprint)
            .finish();
        if let Some(inputs) = lock(&self.verified).get(&claim) {
            return Some(inputs.clone());
        }
        let inputs = Arc::new(Inputs::decode(encoded));
        inputs
            .fingerprint(&self.digests, SystemTime::now())
            .filter(|now| now.as_ref() == fingerprint)?;
        lock(&self.verified).insert(claim, inputs.clone());
        self.watch(&inputs);
        Some(inputs)
    }

    fn watch(&self, inputs: &Inputs) {
        inputs
            .own
            .iter()
            .chain(&inputs.dirs)
            .chain(&inputs.foreign)
            .for_each(|path| self.script.watch(path));
    }
}
