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

/// Completes the operations that all their lanes have reached, in a warp where no thread can run.
///
/// It tells whether there were any. If not, and no lane has only paused, that is a failure.
pub(super) fn complete_operations(states: &mut [State]) -> Result<bool, Failure> {
    let alive = lanes_where(states, |_| true);
    let mut unvisited = lanes_where(states, |request| request.kind.is_within_warp());
    let mut first_incomplete = None;
    let mut first_to_ask: Option<(Request, u32)> = None;
    let mut has_completed_any = false;

    while let Some(&State::Waiting(&first)) = states.get(unvisited.trailing_zeros() as usize) {
        let group = lanes_where(states, |request| is_same_operation(request, &first));
        unvisited &= !group;
        if first.kind == Wait::Active {
            let site = |request: Request| (request.value, request.detail);
            if first_to_ask.is_none_or(|(earlier, _)| site(first) < site(earlier)) {
                first_to_ask = Some((first, group));
            }
            continue;
        }
        check_mask(&first, group)?;

        // Lanes that have exited are not waited for, as on the GPU.
        let absent = first.mask & alive & !group;
        if absent != 0 {
            first_incomplete.get_or_insert((first, absent.trailing_zeros()));
            continue;
        }
        answer(states, group, first.kind);
        has_completed_any = true;
    }

    match (first_to_ask, first_incomplete) {
        _ if has_completed_any => Ok(true),
        // Lanes that ask who is active wait as long as they can, and the earliest call site goes
        // first. So those that took a branch catch up with the rest, as they do on a GPU.
        (Some((_, group)), _) => {
            answer(states, group, Wait::Active);
            Ok(true)
        }
        (_, Some((request, absent_lane)))
            if lanes_where(states, |it| it.kind == Wait::Pause) == 0 =>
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

/// The lanes that wait with such a request. These loops have no iterator, for a debug build's sake.
fn lanes_where(states: &[State], holds: impl Fn(&Request) -> bool) -> u32 {
    let mut lanes = 0;
    let mut lane = 0;
    while lane < states.len() {
        if let State::Waiting(request) = states[lane] {
            lanes |= (holds(request) as u32) << lane;
        }
        lane += 1;
    }
    lanes
}

/// Makes each lane of `group` ready, with its result of their operation.
fn answer(states: &mut [State], group: u32, kind: Wait) {
    // Answering a lane replaces the state that refers to its request.
    let mut before = [State::Exited; LANES];
    before[..states.len()].copy_from_slice(states);
    let voters = match kind {
        Wait::Ballot => group & lanes_where(&before, |request| request.value != 0),
        _ => group,
    };
    let mut rest = group;
    while rest != 0 {
        let lane = rest.trailing_zeros() as usize;
        rest &= rest - 1;
        let State::Waiting(own) = before[lane] else {
            continue;
        };
        let source_lane = own.detail as usize % LANES;
        states[lane] = State::Ready(match kind {
            Wait::Shuffle => match before[source_lane] {
                State::Waiting(source) if (group >> source_lane) & 1 == 1 => source.value,
                // What a lane outside the group gives is undefined on the GPU.
                _ => own.value,
            },
            Wait::Match => (group & lanes_where(&before, |it| it.value == own.value)).into(),
            _ => voters.into(),
        });
    }
}

/// Lanes meet if they agree in operation and mask. `__activemask()` has no mask to tell its calls
/// apart, so there they must come from the same call site too.
#[inline(always)]
fn is_same_operation(one: &Request, another: &Request) -> bool {
    one.kind as u32 == another.kind as u32
        && one.mask == another.mask
        && (!matches!(one.kind, Wait::Active) || one.detail == another.detail)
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
