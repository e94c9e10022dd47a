//! The values that `embed!` and `kernel!` make: modules, kernels, families and variables.

mod family;
mod holder;
mod hole_values;
mod instance_table;
mod instances;
mod kernel;
mod kernel_set;
mod module;
mod variable;

pub use family::{Family, Has, Members, SignatureFor};
#[cfg(feature = "dynamic")]
pub(crate) use holder::HoldsKernel;
pub use holder::{Embedded, Holder};
pub use hole_values::HoleValues;
pub use instance_table::{Instance, InstanceTable, slots_for};
pub use instances::{InstanceFamily, InstanceMembers, Instances};
pub use kernel::Kernel;
pub use kernel_set::KernelSet;
pub use module::{Aligned, Fatbin, Module, Part};
pub use variable::Variable;
