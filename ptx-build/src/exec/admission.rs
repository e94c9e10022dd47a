//! Lets a tool start only when there is memory for it.
//!
//! Nobody knows beforehand how large a compiler will grow. Each is expected to grow as large as
//! the largest so far, and one that is killed all the same is run again alone.

use super::{memory, sync::lock};
use std::{collections::BTreeMap, sync::Mutex};

/// What a compiler is expected to need before any has been seen. A plain file takes about this.
const LEAST_NEED: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Admission {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The bytes that each running tool had when it was last looked at, by its ticket.
    running: BTreeMap<u64, u64>,
    tickets: u64,
    largest: u64,
    /// How many tools run alone, or wait to.
    loners: usize,
}

/// Whether a tool may share the machine with our others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Company {
    Shared,
    Alone,
}

/// One run of a tool, from its wait for memory to its end.
pub(super) struct Ticket<'a> {
    admission: &'a Admission,
    number: u64,
    company: Company,
}

impl Admission {
    pub(super) fn ticket(&self, company: Company) -> Ticket<'_> {
        let mut state = lock(&self.state);
        state.tickets += 1;
        state.loners += usize::from(company == Company::Alone);
        Ticket {
            admission: self,
            number: state.tickets,
            company,
        }
    }
}

impl State {
    /// With nothing of ours running, waiting would free nothing, so any tool may start.
    fn admits(&self, company: Company, available: impl FnOnce() -> Option<u64>) -> bool {
        if company == Company::Alone {
            return self.running.is_empty();
        }
        if self.loners > 0 || self.running.is_empty() {
            return self.loners == 0;
        }
        let need = self.largest.max(LEAST_NEED);
        let promised: u64 = self.running.values().map(|size| need - size).sum();
        available().is_none_or(|available| available >= promised + need)
    }
}

impl Ticket<'_> {
    /// Whether the tool may start now. From then on it counts as running.
    pub(super) fn try_start(&self) -> bool {
        let mut state = lock(&self.admission.state);
        let is_admitted = state.admits(self.company, memory::available);
        if is_admitted {
            state.running.insert(self.number, 0);
        }
        is_admitted
    }

    /// Notes how large the tool's process has grown.
    pub(super) fn observe(&self, process: u32) {
        if let Some(size) = memory::of_process(process) {
            let mut state = lock(&self.admission.state);
            state.running.insert(self.number, size);
            state.largest = state.largest.max(size);
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.admission.state);
        state.running.remove(&self.number);
        state.loners -= usize::from(self.company == Company::Alone);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    #[test]
    fn room_is_kept_for_running_tools_to_grow() {
        let mut state = State {
            largest: 4 * GIB,
            ..State::default()
        };
        assert!(state.admits(Company::Shared, || Some(0)));

        state.running.insert(1, GIB);
        assert!(state.admits(Company::Shared, || Some(7 * GIB)));
        assert!(!state.admits(Company::Shared, || Some(6 * GIB)));
        assert!(state.admits(Company::Shared, || None));

        state.loners = 1;
        assert!(!state.admits(Company::Alone, || None));
        state.running.clear();
        assert!(state.admits(Company::Alone, || None));
        assert!(!state.admits(Company::Shared, || None));
    }
}
