//! Checks that the parts mean what the whole file means.
//!
//! Leaving text out can change the rest: a name finds another declaration, a pragma is gone, or a
//! template is instantiated later. So the front end also reads the whole file, which is quick as
//! long as it makes no code, and each definition in a part must be the one that it finds there.

use crate::{
    cpp::demangle,
    cuda::{
        cicc::{CiccError, DEVICE_FILE},
        job::ModuleJob,
        preprocess::Preprocessed,
        probe::SYNTAX_ONLY,
        signatures::{Digest, digests},
    },
    error::Result,
};
use ptx_toolkit::{Key, stored};
use std::collections::{HashMap, HashSet};

/// What the front end makes of the whole file for one unit. By default, it rejected the file.
#[derive(Default)]
pub(super) struct WholeReading {
    pub(super) compiles: bool,
    digests: Vec<Digest>,
    /// Its warnings, of which a part cannot give those about unused declarations.
    pub(super) log: String,
}

stored!(WholeReading {
    compiles,
    digests,
    log
});

impl WholeReading {
    pub(super) fn of(job: &ModuleJob<'_>, whole: &Preprocessed<'_>, unit_key: Key) -> Result<Self> {
        let key = Key::for_purpose("whole reading").add(unit_key).finish();
        job.context.cache.get_or_make(key, || {
            let text = whole.text(job)?;
            match whole.as_input(job, &text).run("unit", &[SYNTAX_ONLY], None) {
                Ok(output) => Ok(Self {
                    compiles: true,
                    digests: digests(&output.read_text(DEVICE_FILE)?),
                    log: output.log,
                }),
                Err(CiccError::Rejected { .. }) => Ok(Self::default()),
                Err(CiccError::Failed(error)) => Err(error),
            }
        })
    }

    /// The first definition that a part has in another form, or that no part has.
    pub(super) fn difference<'a>(
        &self,
        in_parts: impl Iterator<Item = &'a Digest>,
    ) -> Option<String> {
        let by_name = self.digests.iter().map(|digest| (&digest.name, digest.key));
        let keys: HashMap<_, _> = by_name.collect();
        let differs = |digest: &Digest| {
            let name = demangle(&digest.name);
            format!("`{name}` depends on code that its part would lack")
        };
        let mut found = HashSet::new();
        for digest in in_parts {
            if keys.get(&digest.name) != Some(&digest.key) {
                return Some(differs(digest));
            }
            found.insert(digest.key);
        }
        let mut in_whole = self.digests.iter();
        in_whole
            .find(|digest| !found.contains(&digest.key))
            .map(differs)
    }
}
