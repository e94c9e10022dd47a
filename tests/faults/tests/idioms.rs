//! Correct kernels that look like faults give the right sum, with no report.

use ptx_runtime::{Buffer, BufferMut, Cpu, Error, Launch, Queue, kernel};

ptx_runtime::embed!();

kernel! {
    #[symbol = "sound_*"]
    unsafe fn sound(x: &[i32], out: &mut [i32], n: i32);
}

const N: i32 = 512;

fn each_gives_the_sum(queue: &impl Queue) -> Result<(), Error> {
    let values = Vec::from_iter((0..N).map(|i| i * 37 % 101));
    let x = queue.upload(&values)?;
    for name in SOUND.names() {
        let mut out = queue.zeros::<i32>(values.len())?;
        unsafe { sound(queue, Launch::new(4, 128), name, x.input(), out.output(), N)? };
        let total = queue.download(out.input())?[0];
        assert_eq!(total, values.iter().sum(), "{name}");
    }
    Ok(())
}

#[test]
fn idioms_are_not_reported() -> Result<(), Error> {
    each_gives_the_sum(&Cpu::new())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn idioms_are_right_on_a_gpu() -> Result<(), Error> {
    each_gives_the_sum(&ptx_runtime::context(0)?.default_stream())
}
