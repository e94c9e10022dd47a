use ptx_runtime::{Error, Kernel, kernel};

kernel! {
    #[symbol(
        f32 = "paged<float, Kv::Fp8, {head}, {split}>",
        u16 = "paged<uint16_t, Kv::Fp8, {head}, {split}>",
    )]
    pub unsafe fn paged<T>(out: &mut [T]);
}

fn for_head(head: usize) -> Result<Kernel<(&'static mut [f32],)>, Error> {
    PAGED.of::<f32>()?.at((head, true))
}
