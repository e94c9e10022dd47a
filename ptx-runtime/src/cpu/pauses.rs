//! Tells a block whose threads wait in a loop from one that only reads volatiles as it works.
//!
//! All that a suspended thread knows is on its stack. So if the stacks are as they were before, the
//! block goes round in circles until another one helps.

use super::{
    abi::{PendingRequest, Wait},
    fiber::{Failure, Fiber, State},
    workers::Standstill,
};
use std::collections::HashSet;

/// Lets other blocks run. It is told whether this one has moved since the last call.
pub(super) type Rest<'a> = &'a mut dyn FnMut(bool) -> Result<(), Standstill>;

const PASSES_BETWEEN_LOOKS: u32 = 16;

/// A loop that counts its turns never repeats itself, so a block rests after this many looks anyway.
const MOST_LOOKS: usize = 1024;

#[derive(Default)]
pub(super) struct Pauses {
    passes: u32,
    fingerprints: HashSet<u64>,
    has_moved: bool,
}

impl Pauses {
    /// Readies the threads that have paused, of which `first` is one, now that all have had a turn.
    #[cold]
    pub(super) fn end(
        &mut self,
        fibers: &[Fiber<'_>],
        states: &mut [State],
        first: PendingRequest,
        rest: Rest<'_>,
    ) -> Result<(), Failure> {
        self.passes = (self.passes + 1) % PASSES_BETWEEN_LOOKS;
        if self.passes == 0 {
            let threads = fibers.iter().zip(&*states);
            let fingerprint = threads.fold(0, |sum, (fiber, state)| fiber.fingerprint(*state, sum));
            let is_new = self.fingerprints.insert(fingerprint);
            self.has_moved |= is_new;
            if !is_new || self.fingerprints.len() == MOST_LOOKS {
                self.fingerprints.retain(|_| !is_new);
                rest(std::mem::take(&mut self.has_moved)).map_err(|why| endless(first, why))?;
            }
        }
        for state in states {
            if matches!(state, State::Waiting(request) if request.kind == Wait::Pause) {
                *state = State::Ready(0);
            }
        }
        Ok(())
    }
}

fn endless(request: PendingRequest, standstill: Standstill) -> Failure {
    let cause = match standstill {
        Standstill::AllHaveStarted => "no thread that is left will change that",
        Standstill::TooManyWait => "so many blocks wait that the later ones cannot start",
    };
    Failure {
        thread: request.thread,
        reason: format!(
            "the launch can never end: it waits in a loop for a volatile or atomic, and {cause}"
        ),
    }
}
