//! Shuffles and votes among the threads of one warp.
//!
//! A set of lanes is a `u32` with a bit for each, as in CUDA's own masks.

use super::{
    abi::{Request, Wait},
    fiber::{Failure, State},
};
use crate::launch::WARP_SIZE;

/// The threads in a warp, as a length.
pub(super) const LANES: usize = WARP_SIZE as usize;

/// What each lane waits for. A lane that has exited, or lies past the block's end, has nothing.
struct Requests([Option<Request>; LANES]);

/// Completes the operations that all their lanes have reached, in a warp where no thread can run.
///
/// It tells whether there were any. If not, and no lane has only paused, that is a failure.
pub(super) fn complete_operations(states: &mut [State]) -> Result<bool, Failure> {
    let requests = Requests::of(states);
    let alive = requests.lanes_where(|_| true);
    let mut unvisited = requests
        .lanes_where(|request| request.kind.is_within_warp() && request.kind != Wait::Active);
    let mut first_incomplete = None;
    let mut has_completed_any = false;

    while let Some(first) = requests.of_lowest(unvisited) {
        let group = requests.lanes_where(|request| is_same_operation(request, &first));
        unvisited &= !group;
        check_mask(&first, group)?;

        // Lanes that have exited are not waited for, as on the GPU.
        let absent = first.mask & alive & !group;
        if absent != 0 {
            first_incomplete.get_or_insert((first, absent.trailing_zeros()));
            continue;
        }
        requests.answer(group, states);
        has_completed_any = true;
    }

    if has_completed_any {
        return Ok(true);
    }
    // Lanes that ask who is active wait as long as they can, the earliest call site going first, so
    // that those which took a branch catch up with the rest as they do on a GPU.
    let asking = requests
        .0
        .iter()
        .flatten()
        .filter(|request| request.kind == Wait::Active);
    if let Some(first) = asking.min_by_key(|request| (request.value, request.detail)) {
        requests.answer(
            requests.lanes_where(|request| is_same_operation(request, first)),
            states,
        );
        return Ok(true);
    }
    match first_incomplete {
        Some((request, absent_lane))
            if requests.lanes_where(|request| request.kind == Wait::Pause) == 0 =>
        {
            Err(Failure {
                thread: request.thread,
                reason: format!(
                    "its warp operation with the mask {:#010x} is never met, since lane \
                 {absent_lane} waits elsewhere",
                    request.mask
                ),
            })
        }
        _ => Ok(false),
    }
}

impl Requests {
    /// Copies the requests, since answering a lane replaces the state that refers to its own.
    fn of(states: &[State]) -> Self {
        let mut requests = [None; LANES];
        for (request, state) in requests.iter_mut().zip(states) {
            if let State::Waiting(pending) = state {
                *request = Some(**pending);
            }
        }
        Self(requests)
    }

    fn lanes_where(&self, holds: impl Fn(&Request) -> bool) -> u32 {
        let mut lanes = 0;
        for (lane, request) in self.0.iter().enumerate() {
            lanes |= u32::from(request.as_ref().is_some_and(&holds)) << lane;
        }
        lanes
    }

    /// The request of the lowest of these lanes, or `None` if there are no lanes.
    fn of_lowest(&self, lanes: u32) -> Option<Request> {
        *self.0.get(lanes.trailing_zeros() as usize)?
    }

    /// Makes each lane of `group` ready, with its result of their operation.
    fn answer(&self, group: u32, states: &mut [State]) {
        let ballot = group & self.lanes_where(|request| request.value != 0);
        for (lane, request) in self.0.iter().enumerate() {
            let Some(own) = request else {
                continue;
            };
            if !has_lane(group, lane) {
                continue;
            }
            let result = match own.kind {
                Wait::Shuffle => self.shuffled(own, group),
                Wait::Match => {
                    let equal = self.lanes_where(|request| request.value == own.value);
                    u64::from(group & equal)
                }
                Wait::Active => u64::from(group),
                _ => u64::from(ballot),
            };
            states[lane] = State::Ready(result);
        }
    }

    /// The value that a shuffle reads.
    fn shuffled(&self, own: &Request, group: u32) -> u64 {
        let source_lane = own.detail as usize % LANES;
        match &self.0[source_lane] {
            Some(source) if has_lane(group, source_lane) => source.value,
            // What a lane outside the group gives is undefined on the GPU.
            _ => own.value,
        }
    }
}

fn has_lane(lanes: u32, lane: usize) -> bool {
    (lanes >> lane) & 1 == 1
}

/// Lanes meet if they agree in operation and mask. `__activemask()` has no mask to tell its calls
/// apart, so there they must come from the same call site too.
fn is_same_operation(one: &Request, another: &Request) -> bool {
    one.kind == another.kind
        && one.mask == another.mask
        && (one.kind != Wait::Active || one.detail == another.detail)
}

/// Fails if a lane of `group` takes part in an operation whose mask leaves it out.
fn check_mask(request: &Request, group: u32) -> Result<(), Failure> {
    let outside = group & !request.mask;
    if outside == 0 {
        return Ok(());
    }
    let first_thread_of_warp = request.thread / WARP_SIZE * WARP_SIZE;
    Err(Failure {
        thread: first_thread_of_warp + outside.trailing_zeros(),
        reason: format!(
            "it is not in the mask {:#010x} of its own warp operation",
            request.mask
        ),
    })
}
