// C++: struct Job { float* x; float by; int n; };
#[ptx_runtime::launchers]
#[repr(C)]
pub struct Job {
    pub x: *mut f32,
    pub by: f32,
    pub n: i32,
}
