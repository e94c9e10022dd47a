ptx_runtime::kernel! {
    // `module` names the source file, in case two files have the kernel.
    // `symbol` gives the C++ name, in case it differs from the Rust name.
    #[module = "basics"]
    #[symbol = "reduce::sum<float, 2>"]
    pub unsafe fn sum(input: &[f32], out: &mut [f32]);

    // `None` is a null pointer.
    // `read_only` promises no writes, although the C++ lacks `const`.
    pub unsafe fn copy_or_zero(
        #[unsafe(read_only)] from: Option<&[i32]>,
        to: &mut [i32],
    );

    // A `Family`: the type `T` picks the kernel.
    #[symbol(f32 = "add_f32", i64 = "add_i64")]
    pub unsafe fn add<T>(a: &[T], b: T, out: &mut [T]);

    // A `KernelSet`: the caller passes the kernel's name after the `Launch`.
    // `cast` turns off the check of one pointer's element type.
    #[symbol = "decode_*"]
    pub unsafe fn decode(#[unsafe(cast)] bytes: &[u8], out: &mut [f32]);

    // This kernel may be missing from a build that has only older targets.
    #[min_arch = "90"]
    pub unsafe fn from_hopper_on(out: &mut [i32]);

    // Only sizes and alignments are compared, for types that cannot be read.
    #[unsafe(sizes_only)]
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);

    // A `Variable`, for `__constant__ float coeff[4]`.
    pub static COEFF: [f32; 4];

    // Every kernel, variable and type of basics.cu, with inferred declarations.
    pub mod basics;
}
