//! The order in which the fibers of a block run.

use super::{
    abi::{PendingRequest, Request, Wait},
    fiber::{Failure, Fiber, State},
    pauses::{Pauses, Rest},
    tile,
    warp::{self, LANES},
};
use ptx_manifest::decode_text;
use std::ffi::CStr;

/// How many lanes ahead a fiber's stack is fetched, so that it has arrived when its turn comes.
const PREFETCH_DISTANCE: usize = 2;

/// The line of a cooperative group's barrier, which meets any other.
const ANY_LINE: u32 = 0;

/// Takes the block from barrier to barrier, a warp at a time, until each thread has exited.
#[inline(never)]
pub(super) fn finish_block(
    fibers: &mut [Fiber<'_>],
    states: &mut [State],
    rest: Rest<'_>,
) -> Result<(), Failure> {
    let mut pauses = None;
    // The result of the barrier at which all threads wait. There is none until all do.
    let mut barrier_result = None;
    loop {
        let mut arrivals = Arrivals::default();
        for (fibers, states) in fibers.chunks_mut(LANES).zip(states.chunks_mut(LANES)) {
            resume_lanes(fibers, states, barrier_result, &mut arrivals)?;
            while std::mem::take(&mut arrivals.has_warp_operation)
                && warp::complete_operations(states)?
            {
                resume_after_warp_operations(fibers, states, &mut arrivals)?;
            }
        }
        // The block's barrier cannot be met while a thread waits for its tile or has paused.
        barrier_result = None;
        let in_tile = arrivals
            .first_in_tile
            .map(|request| tile::complete_barriers(states, request));
        if let Some(request) = arrivals.first_paused {
            let pauses: &mut Pauses = pauses.get_or_insert_default();
            pauses.end(fibers, states, request, rest)?;
            continue;
        } else if let Some(completed) = in_tile {
            completed?;
            continue;
        }
        // Threads that have exited count as arrived, as on the GPU.
        match arrivals.first_at_barrier {
            Some(_) => barrier_result = Some(arrivals.predicate_sum),
            None => return Ok(()),
        }
    }
}

/// Runs each thread of a warp from its start or from the last barrier, until it stops again.
#[inline(always)]
fn resume_lanes(
    fibers: &mut [Fiber<'_>],
    states: &mut [State],
    barrier_result: Option<u64>,
    arrivals: &mut Arrivals,
) -> Result<(), Failure> {
    // A debug build checks launches, and spends more on an iterator than on this loop's work.
    let mut lane = 0;
    while lane < fibers.len() {
        if lane + PREFETCH_DISTANCE < fibers.len() {
            fibers[lane + PREFETCH_DISTANCE].prefetch();
        }
        let result = match states[lane] {
            State::Ready(result) => Some(result),
            State::Waiting(_) => barrier_result,
            State::Exited => None,
        };
        if let Some(result) = result {
            // SAFETY: its state says that it has not exited.
            states[lane] = unsafe { fibers[lane].resume(result) };
        }
        arrivals.note(states[lane])?;
        lane += 1;
    }
    Ok(())
}

/// Runs the threads whose shuffles and votes are complete until they stop again.
#[inline(always)]
fn resume_after_warp_operations(
    fibers: &mut [Fiber<'_>],
    states: &mut [State],
    arrivals: &mut Arrivals,
) -> Result<(), Failure> {
    for lane in 0..fibers.len() {
        match states[lane] {
            // SAFETY: its state says that it has not exited.
            State::Ready(result) => states[lane] = unsafe { fibers[lane].resume(result) },
            // It was counted when it arrived.
            State::Waiting(request) if !request.kind.is_within_warp() => continue,
            State::Waiting(_) | State::Exited => {}
        }
        arrivals.note(states[lane])?;
    }
    Ok(())
}

/// Where threads have stopped since the last barrier.
#[derive(Default)]
struct Arrivals {
    /// Every other thread must stop at the same barrier as this one.
    first_at_barrier: Option<PendingRequest>,
    first_in_tile: Option<PendingRequest>,
    first_paused: Option<PendingRequest>,
    /// What `__syncthreads_count` returns.
    predicate_sum: u64,
    /// Whether a thread of the current warp waits for a shuffle or vote.
    has_warp_operation: bool,
}

impl Arrivals {
    #[inline(always)]
    fn note(&mut self, state: State) -> Result<(), Failure> {
        let State::Waiting(request) = state else {
            return Ok(());
        };
        match request.kind {
            Wait::Barrier => {
                match self.first_at_barrier {
                    None => self.first_at_barrier = Some(request),
                    Some(first) if first.detail == request.detail => {}
                    Some(first) if [first.detail, request.detail].contains(&ANY_LINE) => {}
                    Some(first) => return Err(different_barriers(request, first)),
                }
                self.predicate_sum += request.value;
            }
            Wait::Tile => _ = self.first_in_tile.get_or_insert(request),
            Wait::Pause => _ = self.first_paused.get_or_insert(request),
            Wait::Fail => return Err(reported_failure(request)),
            Wait::Shuffle | Wait::Ballot | Wait::Match | Wait::Active => {
                self.has_warp_operation = true;
            }
        }
        Ok(())
    }
}

/// Blames the thread with the higher index, so that the message does not depend on who came first.
#[cold]
fn different_barriers(one: &Request, another: &Request) -> Failure {
    let blamed = std::cmp::max_by_key(one, another, |request| request.thread);
    let other = std::cmp::min_by_key(one, another, |request| request.thread);
    let place = |request: &Request| {
        // SAFETY: C++'s `wait` passes a string literal.
        let file = unsafe { CStr::from_ptr(request.file) };
        format!("{}:{}", decode_text(file.to_bytes()), request.detail)
    };
    let reason = format!(
        "its barrier at {} is never met, since thread number {} waits at the one at {}",
        place(blamed),
        other.thread,
        place(other)
    );
    Failure {
        thread: blamed.thread,
        reason,
    }
}

#[cold]
fn reported_failure(request: &Request) -> Failure {
    let message = std::ptr::with_exposed_provenance(request.value as usize);
    // SAFETY: C++'s `fail` passes a C string, which lasts while its thread is suspended.
    let message = unsafe { CStr::from_ptr(message) };
    Failure {
        thread: request.thread,
        reason: decode_text(message.to_bytes()).into_owned(),
    }
}
