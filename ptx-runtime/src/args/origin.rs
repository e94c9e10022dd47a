//! What a handle tells a queue about its kernel or variable.

use crate::cuda;

/// Where each back end finds one kernel or variable.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub(crate) cuda: cuda::Symbol<'a>,
    #[cfg(feature = "cpu")]
    pub(crate) cpu: crate::cpu::Location,
}
