use ptx_runtime::{Error, Kernel, kernel};

kernel! {
    // This matches `decode_i8` and `decode_u16`.
    #[symbol = "decode_*"]
    pub unsafe fn decode(#[unsafe(cast)] bytes: &[u8], out: &mut [f32]);
}

type Decoder = Kernel<(&'static [u8], &'static mut [f32])>;

fn decoder(format: &str) -> Result<Decoder, Error> {
    DECODE.by_name(&format!("decode_{format}"))
}
