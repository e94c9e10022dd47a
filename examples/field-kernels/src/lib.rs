//! Kernels on the numbers of the crate `field`.

pub use hashing::Hash;

ptx_runtime::embed!();

ptx_runtime::kernel! {
    /// The prime.
    #[symbol = "field::P"]
    pub const MODULUS: u64;

    /// The length of a histogram.
    pub const BINS: usize;

    // `Hash` is inferred, and its fields have the type from `field`.
    #[types("field::Fp" = field::Fp)]
    mod hashing;

    /// Adds 1 to the bin that each key hashes to.
    // SAFETY: the kernel checks its index against `n`, and takes each bin modulo `BINS`.
    #[unsafe(contract(threads = keys.len(), requires(counts.len() == BINS)))]
    pub fn histogram(hash: Hash, keys: &[field::Fp], counts: &mut [u32], n: u32 = keys.len());
}
