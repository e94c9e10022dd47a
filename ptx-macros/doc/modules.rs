/// The bytes of device code in this program.
fn device_code_size() -> usize {
    let modules = ptx_runtime::modules!();
    modules.iter().map(|module| module.as_bytes().len()).sum()
}
