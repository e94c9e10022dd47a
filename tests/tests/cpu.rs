//! Kernels on the CPU, against plain Rust.

use ptx_runtime::{Cpu, Error, Launch};
use ptx_tests::{
    kernels::{FLOATS, INTS, ints, portable, saxpy},
    project::Ran,
    random::Random,
};
use std::{cell::OnceCell, process::Command, sync::mpsc};

fn run(name: &str, input: &[u32]) -> Vec<u32> {
    let [flat, cubic] = [Launch::new(4, 256), Launch::new((1, 2, 2), (8, 4, 8))].map(|launch| {
        let mut out = vec![0; 1024];
        unsafe {
            ints(
                &Cpu::new(),
                launch.shared_memory(1024),
                &format!("ints_{name}"),
                input,
                &mut out,
            )
            .unwrap()
        };
        out
    });
    assert_eq!(flat, cubic, "{name}");
    flat
}

#[test]
fn barriers_warps_and_atomics_give_the_right_numbers() {
    let mut random = Random(1);
    let input: Vec<u32> = (0..1024).map(|_| random.bits() % 100_000).collect();
    let sum = |range: std::ops::Range<usize>| input[range].iter().sum();
    let check = |name, expected: &dyn Fn(usize) -> u32| {
        assert_eq!(
            run(name, &input),
            Vec::from_iter((0..1024).map(expected)),
            "{name}"
        )
    };
    check("tree_sum", &|i| sum(i / 256 * 256..i / 256 * 256 + 256));
    check("warp_sum", &|i| sum(i / 32 * 32..i / 32 * 32 + 32));
    check("block_scan", &|i| sum(i / 256 * 256..i + 1));
    check("warp_scan", &|i| sum(i / 32 * 32..i + 1));
    check("transpose", &|i| {
        input[i / 256 * 256 + i % 16 * 16 + i % 256 / 16]
    });
    check("histogram", &|i| {
        input
            .iter()
            .filter(|value| **value as usize % 16 == i)
            .count() as u32
    });
    check("early_return", &|i| {
        if (40..200).contains(&(i % 256)) {
            input[i / 256 * 256 + 239 - i % 256]
        } else {
            0
        }
    });
    check("halves_of_a_warp", &|i| {
        if i % 32 < 16 {
            input[i / 32 * 32 + 3]
        } else {
            *input[i / 16 * 16..][..16].iter().max().unwrap()
        }
    });
    check("syncwarp", &|i| input[i ^ 31]);

    unsafe { portable::TABLE.write(&Cpu::new(), &[1, 0, 2, 0]).unwrap() };
    assert_eq!(unsafe { portable::BIAS.read(&Cpu::new()).unwrap() }, 9);
    check("variables", &|i| input[i] * [1, 0, 2, 0][i % 4] + 9);
}

#[test]
fn floats_in_registers_outlast_a_switch_of_threads() -> Result<(), Error> {
    let (input, mut out) = (
        Vec::from_iter((0..256).map(|i| i as f32 / 256.0)),
        [0.0; 256],
    );
    let softmax = FLOATS.by_name("floats_softmax")?;
    unsafe { softmax.launch(&Cpu::new(), Launch::new(1, 256), (&input, &mut out))? };
    for (i, found) in out.into_iter().enumerate() {
        let sum: f32 = input[i / 32 * 32..][..32].iter().map(|x| x.exp()).sum();
        assert!((found - input[i].exp() / sum).abs() < 1e-6, "{i}: {found}");
    }
    Ok(())
}

#[test]
fn templates_overloads_references_and_partial_warps() -> Result<(), Error> {
    let (cpu, one, mut int, mut float, mut masks) = (
        Cpu::with_threads(3)?,
        Launch::new(1, 1),
        [0; 2],
        [0.0],
        [0; 40],
    );
    unsafe {
        portable::nested_apply_1_int(&cpu, one, 5, &[1], &mut int)?;
        portable::nested_which_int_ptr(&cpu, one, &mut int[1..])?;
        portable::nested_which_float_ptr(&cpu, one, &mut float)?;
        portable::active_lanes(&cpu, Launch::new(1, 40), &mut masks)?;
    }
    assert_eq!(
        (int, float, masks[3], masks[33]),
        ([-4, 1], [2.0], 0x4924_9249, 0b1001_0010)
    );
    Ok(())
}

#[test]
fn failures_name_the_kernel_the_block_and_the_thread() {
    let (cpu, mut input) = (Cpu::new(), [0; 64]);
    (input[2], input[9]) = (7, 13);
    let error = unsafe { portable::checked(&cpu, Launch::new((1, 2), 64), &input) }.unwrap_err();
    assert!(
        matches!(&error, Error::KernelFailed { kernel, block: [0, 1, 0], thread: [9, 0, 0], .. } if kernel == "checked")
    );
    assert!(
        error
            .to_string()
            .contains("!= 13 || blockIdx.y == 0) failed at kernels/both/portable.cu:"),
        "{error}"
    );
    for (mode, expected) in [
        (
            0,
            "thread [0, 0, 0]: its warp operation with the mask 0xffffffff is never met, since lane 5",
        ),
        (1, "thread [5, 0, 0]: its barrier on line"),
        (2, "thread [1, 0, 0]: it is not in the mask 0x00000001"),
    ] {
        let error = unsafe { portable::divergent(&cpu, Launch::new(1, 32), mode) }
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = unsafe { portable::checked(&cpu, Launch::new(1, 65), &input) }.unwrap_err();
    assert!(matches!(
        error,
        Error::LimitExceeded {
            asked: 65,
            allowed: 64,
            ..
        }
    ));
    unsafe { portable::checked(&cpu, Launch::for_len(64), &input).unwrap() };
}

#[test]
fn a_thread_can_launch_while_it_ends() {
    fn sum() -> u32 {
        let (launch, mut out) = (Launch::new(1, 256).shared_memory(1024), [0; 256]);
        unsafe { ints(&Cpu::new(), launch, "ints_tree_sum", &[3; 256], &mut out).unwrap() };
        out[0]
    }
    struct LastWords(mpsc::Sender<(u32, Vec<Vec<u8>>)>);
    impl Drop for LastWords {
        fn drop(&mut self) {
            // These take the place of the shared memory that this thread has freed.
            let neighbours = Vec::from_iter(
                [1024, 227 << 10]
                    .repeat(8)
                    .into_iter()
                    .map(|len| vec![7; len]),
            );
            self.0.send((sum(), neighbours)).unwrap();
        }
    }
    thread_local!(static LAST: OnceCell<LastWords> = const { OnceCell::new() });

    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::spawn(|| {
        LAST.with(|last| _ = last.set(LastWords(sender)));
        sum()
    });
    let (first, (last, neighbours)) = (thread.join().unwrap(), receiver.recv().unwrap());
    assert_eq!((first, last), (768, 768));
    assert!(neighbours.concat().iter().all(|byte| *byte == 7));
}

#[test]
fn threads_that_cannot_start_are_an_error() {
    let mut probe = Command::new(env!("CARGO_BIN_EXE_probe"));
    Ran::of(
        probe
            .arg("cpu")
            .env("RUST_MIN_STACK", (1u64 << 60).to_string()),
    )
    .succeeds(&["cpu: Err(`Cpu`: cannot start rayon's threads"]);
}

#[test]
fn missing_code_and_members_are_typed_errors() {
    let (cpu, one) = (Cpu::new(), Launch::new(1, 1));
    assert!(matches!(
        unsafe { portable::only_on_the_gpu(&cpu, one, &mut [0]) },
        Err(Error::NoCpuCode { .. })
    ));
    assert!(matches!(
        unsafe { saxpy(&cpu, one, 0.0, &[0.0], &mut [0.0], 1) },
        Err(Error::NoCpuCode { .. })
    ));
    assert!(
        INTS.by_name("ints_none")
            .unwrap_err()
            .to_string()
            .contains("it has: ints_atomics, ints_bits")
    );
    assert_eq!(
        ptx_tests::kernels::ADD.of::<u8>().unwrap_err().to_string(),
        "`add` has nothing for `u8`; it has: f32, i64, isize"
    );
}
