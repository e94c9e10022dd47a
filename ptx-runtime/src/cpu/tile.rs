//! Barriers among the threads of a tile that spans several warps.

use super::{
    abi::{PendingRequest, Wait},
    fiber::{Failure, State},
};

/// Readies the threads of each tile that has arrived whole, in a block where no thread can run.
///
/// If no tile has, none ever will, and that is a failure of the thread that made `first_request`.
pub(super) fn complete_barriers(
    states: &mut [State],
    first_request: PendingRequest,
) -> Result<(), Failure> {
    let mut has_completed_any = false;
    for thread in 0..states.len() {
        let State::Waiting(request) = states[thread] else {
            continue;
        };
        if request.kind != Wait::Tile {
            continue;
        }
        let size = request.detail as usize;
        let start = thread / size * size;
        let end = states.len().min(start + size);
        let tile = &mut states[start..end];
        let Some(predicate_sum) = sum_if_arrived(tile, request.detail) else {
            continue;
        };
        for state in tile
            .iter_mut()
            .filter(|state| matches!(state, State::Waiting(_)))
        {
            *state = State::Ready(predicate_sum);
        }
        has_completed_any = true;
    }
    if has_completed_any {
        return Ok(());
    }
    Err(Failure {
        thread: first_request.thread,
        reason: format!(
            "the barrier of its tile of {} threads is never met, since some of them wait elsewhere",
            first_request.detail
        ),
    })
}

/// The sum of the predicates, if each thread waits for a tile of this size or has exited.
fn sum_if_arrived(tile: &[State], size: u32) -> Option<u64> {
    let predicate = |state: &State| match state {
        State::Exited => Some(0),
        State::Waiting(request) if request.kind == Wait::Tile && request.detail == size => {
            Some(request.value)
        }
        State::Waiting(_) | State::Ready(_) => None,
    };
    tile.iter().map(predicate).sum()
}
