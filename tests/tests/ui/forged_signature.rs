ptx_runtime::embed!();

trait Marked {}

#[derive(Clone, Copy, ptx_runtime::DeviceType)]
#[repr(transparent)]
struct Key(f32);

ptx_runtime::kernel! {
    #[symbol(Key = "add_f32")]
    unsafe fn add<T: Marked>(a: &[T], b: T, out: &mut [T]);
}

impl ptx_runtime::SignatureFor<Key> for AddFamily {
    type Signature = (u8,);
}

fn main() {
    let _: ptx_runtime::Kernel<(u8,)> = ADD.member::<Key>();
}
