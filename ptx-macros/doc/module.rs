const BASICS: &ptx_runtime::Module = ptx_runtime::module!("basics");

/// What to pass to `cuModuleLoadData`.
fn code_of_saxpy() -> Option<&'static [u8]> {
    BASICS.fatbin_for("saxpy")
}
