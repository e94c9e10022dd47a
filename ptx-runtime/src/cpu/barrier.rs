//! The order in which the fibers of a block run.

use super::{
    abi::{Kind, Wait},
    fibers::{Failure, Fiber, State, Waiting},
    speed, warp,
};
use std::ffi::CStr;

/// Takes the block from barrier to barrier, a warp at a time, until each thread has exited.
#[inline(never)]
pub(super) fn finish_block(fibers: &mut [Fiber], states: &mut [State]) -> Result<(), Failure> {
    // The result of the barrier at which all threads wait, once there is one.
    let mut passed = None;
    loop {
        let mut arrivals = Arrivals::default();
        for (fibers, states) in fibers.chunks_mut(32).zip(states.chunks_mut(32)) {
            for (lane, fiber) in fibers.iter_mut().enumerate() {
                if let Some(&State::Waiting(soon)) = states.get(lane + 2) {
                    speed::warm_stack(std::ptr::from_ref(soon).cast());
                }
                if let (State::Ready(result), _) | (State::Waiting(_), Some(result)) =
                    (states[lane], passed)
                {
                    states[lane] = fiber.resume(result);
                }
                arrivals.note(states[lane])?;
            }
            while std::mem::take(&mut arrivals.waits_in_warp) {
                warp::release(states)?;
                for (fiber, state) in fibers.iter_mut().zip(&mut *states) {
                    match *state {
                        State::Ready(result) => *state = fiber.resume(result),
                        State::Waiting(Wait {
                            kind: Kind::Barrier,
                            ..
                        }) => continue,
                        _ => {}
                    }
                    arrivals.note(*state)?;
                }
            }
        }
        // Threads that have exited count as arrived, as on the GPU.
        match arrivals.first {
            Some(_) => passed = Some(arrivals.count),
            None => return Ok(()),
        }
    }
}

/// Where threads have stopped since the last barrier.
#[derive(Default)]
struct Arrivals {
    first: Option<Waiting>,
    /// The sum of the predicates at the barrier.
    count: u64,
    waits_in_warp: bool,
}

impl Arrivals {
    #[inline]
    fn note(&mut self, state: State) -> Result<(), Failure> {
        let State::Waiting(wait) = state else {
            return Ok(());
        };
        match wait.kind {
            Kind::Barrier => match *self.first.get_or_insert(wait) {
                first if first.detail == wait.detail => self.count += wait.value,
                first => return Err(Failure::other_barrier(wait, first)),
            },
            Kind::Fail => return Err(Failure::reported(wait)),
            _ => self.waits_in_warp = true,
        }
        Ok(())
    }
}

impl Failure {
    #[cold]
    fn other_barrier(one: &Wait, another: &Wait) -> Self {
        let (wait, other) = if one.thread > another.thread {
            (one, another)
        } else {
            (another, one)
        };
        let reason = format!(
            "its barrier on line {} is never met, since thread number {} waits at the one on line {}",
            wait.detail, other.thread, other.detail
        );
        Self {
            thread: wait.thread,
            reason,
        }
    }

    #[cold]
    fn reported(wait: &Wait) -> Self {
        // SAFETY: `fail` passes a string literal.
        let reason =
            unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(wait.value as usize)) };
        Self {
            thread: wait.thread,
            reason: reason.to_string_lossy().into_owned(),
        }
    }
}
