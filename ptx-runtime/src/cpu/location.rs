//! Finds a kernel or variable in its module's table.

use super::abi::{CpuTable, Description, KernelFn};
use crate::error::Error;

/// Where the CPU's code for a kernel or variable is.
#[derive(Clone, Copy)]
pub(crate) enum Location {
    /// The crate was built without any code.
    CheckOnly,
    /// The module was not compiled for the CPU.
    Absent,
    /// At this position among the table's kernels or variables.
    InTable {
        table: &'static CpuTable,
        index: usize,
    },
}

/// The code of one kernel.
pub(super) struct KernelCode {
    pub(super) run: KernelFn,
    pub(super) description: Description,
    pub(super) table: &'static CpuTable,
}

impl Location {
    /// # Safety
    ///
    /// This must be the location of a kernel.
    pub(super) unsafe fn kernel(self, name: &str) -> Result<KernelCode, Error> {
        let Self::InTable { table, index } = self else {
            return Err(self.no_code(name));
        };
        // SAFETY: the table has a pointer for each of the module's kernels.
        match unsafe { *table.kernels.add(index) } {
            Some(run) => Ok(KernelCode {
                run,
                // SAFETY: it has a description for each too.
                description: unsafe { *table.descriptions.add(index) },
                table,
            }),
            None => Err(self.no_code(name)),
        }
    }

    /// # Safety
    ///
    /// This must be the location of a variable.
    pub(crate) unsafe fn variable(self, name: &str) -> Result<*mut u8, Error> {
        let Self::InTable { table, index } = self else {
            return Err(self.no_code(name));
        };
        // SAFETY: the table has a pointer for each of the module's variables.
        let address = unsafe { *table.variables.add(index) };
        if address.is_null() {
            return Err(self.no_code(name));
        }
        Ok(address)
    }

    fn no_code(self, name: &str) -> Error {
        let name = name.into();
        match self {
            Self::CheckOnly => Error::CheckOnly { name },
            Self::Absent | Self::InTable { .. } => Error::NoCpuCode { name },
        }
    }
}
