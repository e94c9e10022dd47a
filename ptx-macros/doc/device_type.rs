use ptx_runtime::DeviceType;

// C++: enum class Edge : int { Clamp, Wrap };
#[derive(Clone, Copy, DeviceType)]
#[repr(i32)]
pub enum Edge {
    Clamp,
    Wrap,
}

// C++: struct Params { unsigned width; Edge edge; };
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Params {
    pub width: u32,
    pub edge: Edge,
}
