//! Shuffles and votes among the threads of one warp.

use super::{
    abi::{Kind, Wait},
    fibers::{Failure, State},
};

/// Completes the operations that all their lanes have reached, in a warp where no thread can run.
pub(super) fn release(states: &mut [State]) -> Result<(), Failure> {
    let mut waits = [None; 32];
    for (wait, state) in waits.iter_mut().zip(&*states) {
        *wait = if let State::Waiting(wait) = state {
            Some(**wait)
        } else {
            None
        };
    }
    let lanes_where = |holds: &dyn Fn(&Wait) -> bool| {
        waits.iter().enumerate().fold(0u32, |lanes, (lane, wait)| {
            lanes | u32::from(wait.as_ref().is_some_and(holds)) << lane
        })
    };
    let alive = lanes_where(&|_| true);
    let (mut unsettled, mut stuck, mut released) =
        (lanes_where(&|wait| wait.kind != Kind::Barrier), None, false);
    while let Some(&Some(first)) = waits.get(unsettled.trailing_zeros() as usize) {
        let same_place = |wait: &Wait| first.kind != Kind::Active || wait.detail == first.detail;
        let group = lanes_where(&|wait| {
            wait.kind == first.kind && wait.mask == first.mask && same_place(wait)
        });
        unsettled &= !group;
        let (outside, absent) = (group & !first.mask, first.mask & alive & !group);
        if first.kind != Kind::Active && outside != 0 {
            let thread = first.thread / 32 * 32 + outside.trailing_zeros();
            return Err(Failure {
                thread,
                reason: format!(
                    "it is not in the mask {:#010x} of its own warp operation",
                    first.mask
                ),
            });
        }
        if absent != 0 {
            stuck.get_or_insert((first, absent.trailing_zeros()));
            continue;
        }
        let ballot = group & lanes_where(&|wait| wait.value != 0);
        for (lane, own) in waits
            .iter()
            .enumerate()
            .filter(|(lane, _)| group >> lane & 1 == 1)
            .filter_map(|(lane, wait)| Some((lane, (*wait)?)))
        {
            states[lane] = State::Ready(match own.kind {
                // What a lane outside the group gives is undefined on the GPU.
                Kind::Shuffle => {
                    waits[own.detail as usize % 32]
                        .filter(|_| group >> (own.detail % 32) & 1 == 1)
                        .unwrap_or(own)
                        .value
                }
                Kind::Match => (group & lanes_where(&|wait| wait.value == own.value)).into(),
                Kind::Active => group.into(),
                _ => ballot.into(),
            });
        }
        released = true;
    }
    match stuck {
        Some((wait, lane)) if !released => Err(Failure {
            thread: wait.thread,
            reason: format!(
                "its warp operation with the mask {:#010x} is never met, since lane {lane} waits elsewhere",
                wait.mask
            ),
        }),
        _ => Ok(()),
    }
}
