//! Buffer arguments beyond cudarc's own, and how buffers are ordered across streams.

mod aliased;
mod containers;
mod foreign;
mod lend;
mod lent;
mod ordering;
mod pinned;
mod range;
mod untyped;

pub use aliased::{Aliasable, Aliased};
pub use containers::Fields;
pub use foreign::Foreign;
pub use lend::{Lend, LendMut, LendRef, Loan, lend};
pub use lent::{Lent, LentMut};
pub(crate) use ordering::{
    BufferGuard, DeviceMismatch, begin_read, begin_write, check_same_device,
};
pub use pinned::Pinned;
pub(crate) use range::resolve_range;
pub use untyped::Untyped;
