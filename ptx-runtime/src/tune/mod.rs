//! Finds the fastest instance of a template for each GPU and size, and picks it at run time.
//!
//! The author runs a [`Tuner`], and commits the file that it saves. The shipped program reads that
//! as a [`Table`], and never measures anything.

mod file;
mod table;
pub(crate) mod timing;
mod tuner;

pub use table::Table;
pub use tuner::{Outcome, Tuner};
