/// A number that kernels may divide by.
#[derive(Clone, Copy, ptx_runtime::DeviceType)]
#[device_type(read_only)]
#[repr(transparent)]
pub struct Divisor(u32);

impl Divisor {
    /// Refuses zero.
    pub fn new(value: u32) -> Option<Self> {
        (value != 0).then_some(Self(value))
    }
}
