//! The results that this process has used last.

use crate::{Error, dynamic::Module};
use ptx_toolkit::Key;
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

const CAPACITY: usize = 256;

/// A module, and the symbol of the kernel that it was compiled for.
pub(super) type Compiled = (Module, String);

type Slot = Arc<Mutex<Option<Compiled>>>;

/// The most recently used comes last.
#[derive(Default)]
struct Recent(VecDeque<(Key, Slot)>);

impl Recent {
    /// The key's slot, and one that had to make room, to be dropped outside the lock.
    fn slot(&mut self, key: Key) -> (Slot, Option<Slot>) {
        let known = self
            .0
            .iter()
            .rposition(|(known, _)| *known == key)
            .and_then(|at| self.0.remove(at));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        self.0.push_back((key, slot.clone()));
        (
            slot,
            (self.0.len() > CAPACITY)
                .then(|| self.0.pop_front())
                .flatten()
                .map(|(_, slot)| slot),
        )
    }
}

/// Requests for one key wait for the first of them. Other keys do not wait, and failures are not kept.
pub(super) fn get_or_make(
    key: Key,
    make: impl FnOnce() -> Result<Compiled, Error>,
) -> Result<Compiled, Error> {
    static RECENT: Mutex<Recent> = Mutex::new(Recent(VecDeque::new()));
    let (slot, _evicted) = RECENT
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .slot(key);
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    match &*slot {
        Some(compiled) => Ok(compiled.clone()),
        None => make().inspect(|compiled| *slot = Some(compiled.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering},
    };

    #[test]
    fn the_least_recently_used_makes_room() {
        let (mut recent, key) = (Recent::default(), |n: usize| Key::of(n.to_le_bytes()));
        let first = recent.slot(key(0)).0;
        for n in 1..2 * CAPACITY {
            recent.slot(key(n));
            assert!(Arc::ptr_eq(&recent.slot(key(0)).0, &first));
        }
        assert_eq!(recent.0.len(), CAPACITY);
        assert!(recent.0.iter().all(|(known, _)| *known != key(1)));
    }

    #[test]
    fn one_key_is_made_once_and_holds_no_other_up() {
        let (made, both_inside) = (AtomicUsize::new(0), Barrier::new(2));
        let make = || {
            made.fetch_add(1, Ordering::Relaxed);
            both_inside.wait();
            Ok((Module::builder("m").build()?, String::new()))
        };
        std::thread::scope(|scope| {
            for key in ["a", "a", "a", "b", "b"] {
                scope.spawn(move || get_or_make(Key::of(key), make).unwrap());
            }
        });
        assert_eq!(made.into_inner(), 2);
    }
}
