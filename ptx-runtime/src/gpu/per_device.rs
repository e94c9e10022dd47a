//! One value for each device, read without a lock.

use std::sync::OnceLock;

/// A list that only grows. A machine has few cards, so walking it beats any table.
pub(crate) struct PerDevice<T>(OnceLock<Box<(usize, T, PerDevice<T>)>>);

impl<T> PerDevice<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub(crate) fn get(&self, ordinal: usize) -> Option<&T> {
        let mut list = self;
        loop {
            let (key, value, rest) = &**list.0.get()?;
            if *key == ordinal {
                return Some(value);
            }
            list = rest;
        }
    }

    /// The value that is kept: this one, or the one of a thread that came first.
    pub(crate) fn insert(&self, ordinal: usize, value: T) -> &T {
        let (mut list, mut node) = (self, Some(Box::new((ordinal, value, Self::new()))));
        loop {
            let (key, value, rest) = &**list
                .0
                .get_or_init(|| node.take().expect("the walk ends at the node"));
            if *key == ordinal {
                return value;
            }
            list = rest;
        }
    }
}
