//! Buffer arguments beyond cudarc's own, and how buffers are ordered across streams.

mod adapters;
mod lend;
mod lent;
mod ordering;
mod range;
mod untyped;

pub use adapters::{Aliased, Foreign};
pub use lend::{Lend, lend};
pub use lent::{Lent, LentMut};
pub(crate) use ordering::{
    BufferGuard, DeviceMismatch, begin_read, begin_write, check_same_device,
};
pub use untyped::Untyped;
