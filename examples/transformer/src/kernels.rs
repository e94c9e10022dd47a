//! The kernels of kernels/decoder.cu, each with the contract that makes it safe to call.

/// The threads of a block that reduces a vector. They must be whole warps.
const BLOCK: u32 = 128;
const WARP: u32 = 32;

ptx_runtime::kernel! {
    /// x = tokens\[token\] + positions\[position\]
    #[unsafe(contract(
        threads = width,
        requires(tokens.len() >= (token + 1) * width, positions.len() >= (position + 1) * width)
    ))]
    pub fn embed(
        tokens: &[f32],
        positions: &[f32],
        token: usize,
        position: usize,
        x: &mut [f32],
        width: i32 = x.len(),
    );

    /// Scales `x` to a root mean square of 1, and then by `gain`.
    #[unsafe(contract(grid = 1, block = BLOCK, requires(gain.len() == n, out.len() == n)))]
    pub fn rms_norm(x: &[f32], gain: &[f32], out: &mut [f32], n: usize = x.len());

    /// out = matrix × x, or with `accumulate` out += matrix × x
    #[unsafe(contract(grid = out.len(), block = WARP, requires(matrix.len() == out.len() * columns)))]
    pub fn project(
        matrix: &[f32],
        x: &[f32],
        out: &mut [f32],
        columns: usize = x.len(),
        accumulate: bool,
    );

    /// Attention of one query over the first `len` rows of the caches.
    #[unsafe(contract(
        grid = heads,
        block = BLOCK,
        // The compiler reads the scores four at a time, the last ones too.
        shared_memory = len.div_ceil(4) * size_of::<[f32; 4]>(),
        requires(
            head_size > 0,
            query.len() == heads * head_size,
            out.len() == query.len(),
            keys.len() >= len * heads * head_size,
            values.len() >= len * heads * head_size,
        )
    ))]
    pub fn attend(
        query: &[f32],
        keys: &[f32],
        values: &[f32],
        out: &mut [f32],
        heads: i32,
        head_size: i32,
        len: i64,
    );

    /// x *= silu(gate)
    #[unsafe(contract(threads = n, requires(gate.len() == n)))]
    pub fn swiglu(gate: &[f32], x: &mut [f32], n: i32 = x.len());

    /// Turns scores into probabilities.
    #[unsafe(contract(grid = 1, block = BLOCK))]
    pub fn softmax(x: &mut [f32], n: usize = x.len());
}
