//! Lets a tool start only when there is a slot and memory for it.
//!
//! Nobody knows beforehand how large a compiler will grow. Each is expected to grow as large as
//! the largest so far, and one that is killed all the same is run again alone.

use super::{lock, memory};
use std::{collections::BTreeMap, sync::Mutex};

/// What a compiler is expected to need before any has been seen. A plain file takes about this.
const MIN_ESTIMATE: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Admission {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The bytes that each running tool had at its last sample, by its ticket.
    running: BTreeMap<u64, u64>,
    tickets: u64,
    /// The most bytes that any tool has had.
    peak: u64,
    /// How many tools run alone, or wait to.
    exclusive: usize,
}

/// Whether a tool may share the machine with our others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Shared,
    Exclusive,
}

/// One run of a tool, from its wait for memory to its end.
pub(super) struct Ticket<'a> {
    admission: &'a Admission,
    number: u64,
    access: Access,
}

impl Admission {
    pub(super) fn running(&self) -> usize {
        lock(&self.state).running.len()
    }

    pub(super) fn ticket(&self, access: Access) -> Ticket<'_> {
        let mut state = lock(&self.state);
        state.tickets += 1;
        state.exclusive += usize::from(access == Access::Exclusive);
        Ticket {
            admission: self,
            number: state.tickets,
            access,
        }
    }
}

impl State {
    /// With nothing of ours running, waiting would free nothing, so any tool may start.
    fn admits(&self, access: Access, available: impl FnOnce() -> Option<u64>) -> bool {
        if access == Access::Exclusive {
            return self.running.is_empty();
        }
        if self.exclusive > 0 || self.running.is_empty() {
            return self.exclusive == 0;
        }
        let estimate = self.peak.max(MIN_ESTIMATE);
        let reserved: u64 = self.running.values().map(|size| estimate - size).sum();
        available().is_none_or(|available| available >= reserved + estimate)
    }
}

impl Ticket<'_> {
    /// Whether the tool may start now. From then on it counts as running.
    pub(super) fn try_start(&self, slots: usize) -> bool {
        let mut state = lock(&self.admission.state);
        let is_admitted =
            state.running.len() < slots && state.admits(self.access, memory::available);
        if is_admitted {
            state.running.insert(self.number, 0);
        }
        is_admitted
    }

    /// Notes how large the tool's process has grown.
    pub(super) fn sample_memory(&self, process: u32) {
        if let Some(size) = memory::of_process(process) {
            let mut state = lock(&self.admission.state);
            state.running.insert(self.number, size);
            state.peak = state.peak.max(size);
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.admission.state);
        state.running.remove(&self.number);
        state.exclusive -= usize::from(self.access == Access::Exclusive);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    #[test]
    fn room_is_kept_for_running_tools_to_grow() {
        let mut state = State {
            peak: 4 * GIB,
            ..State::default()
        };
        assert!(state.admits(Access::Shared, || Some(0)));

        state.running.insert(1, GIB);
        assert!(state.admits(Access::Shared, || Some(7 * GIB)));
        assert!(!state.admits(Access::Shared, || Some(6 * GIB)));
        assert!(state.admits(Access::Shared, || None));

        state.exclusive = 1;
        assert!(!state.admits(Access::Exclusive, || None));
        state.running.clear();
        assert!(state.admits(Access::Exclusive, || None));
        assert!(!state.admits(Access::Shared, || None));
    }
}
