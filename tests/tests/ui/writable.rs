ptx_runtime::embed!();

ptx_runtime::kernel! {
    #[symbol = "saxpy"]
    unsafe fn flags(a: f32, x: &[f32], #[unsafe(cast)] y: &mut [bool], n: u32);
}

fn main() {}
