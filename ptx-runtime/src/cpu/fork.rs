//! Tells a process from its forks, which have its memory but none of its other threads.

use std::sync::atomic::{AtomicU32, Ordering};

/// No process that runs our code has this id.
const NOBODY: u32 = 0;

/// The process that something belongs to, which is the first one to ask.
#[derive(Debug)]
pub(super) struct Owner(AtomicU32);

impl Owner {
    pub(super) const fn new() -> Self {
        Self(AtomicU32::new(NOBODY))
    }

    /// One that belongs to the calling process already.
    pub(super) fn this_process() -> Self {
        Self(AtomicU32::new(std::process::id()))
    }

    pub(super) fn is_this_process(&self) -> bool {
        let this = std::process::id();
        match self
            .0
            .compare_exchange(NOBODY, this, Ordering::Relaxed, Ordering::Relaxed)
        {
            Ok(_) => true,
            Err(owner) => owner == this,
        }
    }
}
