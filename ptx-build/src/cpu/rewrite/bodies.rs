//! Leaves out the bodies that no kernel on the CPU can run.

use super::{
    Roots,
    edits::Edits,
    outline::{Part, Side},
};

/// The tokens of `{}`.
const EMPTY_BODY_LEN: usize = 2;

/// Drops the bodies of host functions, and of kernels that get no entry point.
pub(super) fn drop_host_bodies(parts: &[Part<'_>], roots: &Roots<'_>, edits: &mut Edits) {
    for part in parts {
        let is_needed = match part.side {
            Side::Device => true,
            Side::Kernel => part
                .declaration
                .name()
                .is_none_or(|name| roots.kernels.contains(name)),
            // Device code may use an empty constructor or destructor without saying so.
            Side::Host => part.is_constexpr || has_empty_body(part),
        };
        if part.declaration.is_instantiation {
            // It would ask for bodies that are gone. What kernels use is instantiated anyway.
            edits.remove(part.tokens.clone());
        } else if !is_needed {
            drop_body(part, edits);
        }
        drop_host_bodies(&part.members, roots, edits);
    }
}

fn has_empty_body(part: &Part<'_>) -> bool {
    part.body
        .as_ref()
        .is_some_and(|body| body.len() == EMPTY_BODY_LEN)
}

/// Leaves a function declared but not defined.
pub(super) fn drop_body(part: &Part<'_>, edits: &mut Edits) {
    let Some(body) = part
        .body
        .clone()
        .filter(|body| !edits.is_removed(body.start))
    else {
        return;
    };
    let declaration = &part.declaration;
    if declaration.qualifier.is_some() && !declaration.is_explicit_specialisation {
        // Its class or namespace has declared it, and nothing else may.
        edits.remove(part.tokens.clone());
    } else {
        edits.remove(body.clone());
        edits.replace(body.start, ";");
    }
}
