ptx_runtime::kernel! {
    #[unsafe(contract(threads = y.len(), requires(x.len() == y.len())))]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32 = y.len());
}
