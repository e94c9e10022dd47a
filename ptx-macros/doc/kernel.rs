ptx_runtime::kernel! {
    /// y += a * x
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);

    #[module = "basics"]                    // needed where two modules have the name
    #[symbol = "reduce::sum<float, 2>"]     // a C++ name that differs from the Rust one
    pub unsafe fn sum(input: &[f32], out: &mut [f32]);

    // The pointer may be null, and the C++ merely lacks `const`.
    pub unsafe fn copy_or_zero(#[unsafe(read_only)] from: Option<&[i32]>, to: &mut [i32]);

    #[symbol(f32 = "add_f32", i64 = "add_i64")]     // a family, picked from by type
    pub unsafe fn add<T>(a: &[T], b: T, out: &mut [T]);

    #[symbol = "decode_*"]                  // a set, picked from by name
    pub unsafe fn decode(#[unsafe(cast)] bytes: &[u8], out: &mut [f32]);

    #[min_arch = "90"]                      // may be absent from a build for older targets
    pub unsafe fn from_hopper_on(out: &mut [i32]);

    pub static COEFF: [f32; 4];             // a __constant__ or __device__ variable

    pub mod basics;                         // everything in that module, inferred
}
