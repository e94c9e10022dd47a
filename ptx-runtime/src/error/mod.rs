//! The crate's one error type, and its messages.

mod cause;
mod limit;
mod message;
mod variants;

pub(crate) use cause::Cause;
pub use limit::Limit;
pub use variants::Error;
