//! The lower-level error that one of ours keeps for `source()`.

use std::{
    error::Error,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

/// A lower-level error, if there was one. It is shared because our errors can be cloned.
#[derive(Clone)]
pub struct Cause(Option<Arc<dyn Error + Send + Sync>>);

impl Cause {
    pub(crate) const NONE: Self = Self(None);

    pub(crate) fn new(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(Some(Arc::from(error.into())))
    }

    pub(super) fn get(&self) -> Option<&(dyn Error + 'static)> {
        let error = self.0.as_deref()?;
        Some(error)
    }
}

// A trait object would take these two traits away from our error. A cause is never changed, so a
// panic cannot leave it half updated.
impl UnwindSafe for Cause {}
impl RefUnwindSafe for Cause {}
