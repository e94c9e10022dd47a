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

pub use family::{Family, Has, InstanceFamily, Members, SignatureFor};
#[cfg(feature = "dynamic")]
pub(crate) use holder::HoldsKernel;
pub use holder::{Embedded, Holder};
pub use hole_values::HoleValues;
#[cfg(feature = "tune")]
pub(crate) use hole_values::Value;
pub use instance_table::{Instance, InstanceTable, slots_for};
pub use instances::Instances;
pub use kernel::Kernel;
pub use kernel_set::KernelSet;
pub use variable::Variable;

/// Makes a handle `Copy`. A derive would require that of its type parameters, which are markers.
macro_rules! copy_handle {
    ([$($parameters:tt)*] $handle:ty) => {
        impl<$($parameters)*> Clone for $handle {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($parameters)*> Copy for $handle {}
    };
}
use copy_handle;
