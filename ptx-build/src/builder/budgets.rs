//! The limits that fail a build when compiled code exceeds them.

use super::Build;

/// # Budgets
impl Build {
    /// Sets whether the build fails if a kernel spills registers to local memory. Off by default.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").deny_spills(true).compile();
    /// ```
    pub fn deny_spills(&mut self, on: bool) -> &mut Self {
        self.config.deny_spills = on;
        self
    }

    /// Fails the build if a kernel uses more than this many registers per thread.
    ///
    /// This only checks the code. To make the compiler use fewer registers, set
    /// [`Options::max_registers`](crate::Options::max_registers).
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").register_budget(128).compile();
    /// ```
    pub fn register_budget(&mut self, registers: u32) -> &mut Self {
        self.config.register_budget = Some(registers);
        self
    }

    /// Fails the build if a module, after compression, is larger than this many bytes.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").size_budget(2_000_000).compile();
    /// ```
    pub fn size_budget(&mut self, bytes: u64) -> &mut Self {
        self.config.size_budget = Some(bytes);
        self
    }
}
