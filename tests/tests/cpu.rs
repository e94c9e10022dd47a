//! Kernels on the CPU, against plain Rust.

use proptest::collection::vec;
use ptx_runtime::{Cpu, Error, Launch};
use ptx_tests::{
    kernels::{ADD, FLOATS, INTS, ints, portable, saxpy},
    project::{Ran, on_target},
    seeded::Sampler,
};
use std::{cell::OnceCell, sync::mpsc};

const WARP: usize = 32;
const BLOCK: usize = 256;
const LEN: usize = 4 * BLOCK;

/// The output of `ints_{name}`, which must be the same in flat and in three-dimensional blocks.
fn run(name: &str, input: &[u32]) -> Vec<u32> {
    let symbol = format!("ints_{name}");
    let output_of = |launch: Launch| {
        let launch = launch.shared_memory(1024);
        let mut out = vec![0; LEN];
        unsafe { ints(&Cpu::new(), launch, &symbol, input, &mut out).unwrap() };
        out
    };
    let flat = output_of(Launch::new(4, 256));
    let cubic = output_of(Launch::new((1, 2, 2), (8, 4, 8)));
    assert_eq!(flat, cubic, "{name}");
    flat
}

/// The elements of the group of `size` threads that `thread` is in.
fn group<T>(values: &[T], size: usize, thread: usize) -> &[T] {
    &values[thread / size * size..][..size]
}

#[test]
fn barriers_warps_and_atomics_give_the_right_numbers() {
    let input = Sampler::default().draw(vec(0..100_000u32, LEN));
    let check = |name, expected_of_thread: &dyn Fn(usize) -> u32| {
        let expected: Vec<_> = (0..LEN).map(expected_of_thread).collect();
        assert_eq!(run(name, &input), expected, "{name}");
    };
    let block = |i| group(&input, BLOCK, i);
    let warp = |i| group(&input, WARP, i);

    check("tree_sum", &|i| block(i).iter().sum());
    check("warp_sum", &|i| warp(i).iter().sum());
    check("block_scan", &|i| block(i)[..=i % BLOCK].iter().sum());
    check("warp_scan", &|i| warp(i)[..=i % WARP].iter().sum());
    check("transpose", &|i| {
        let row = i % BLOCK / 16;
        let column = i % 16;
        block(i)[column * 16 + row]
    });
    check("histogram", &|bin| {
        let in_bin = input.iter().filter(|value| **value as usize % 16 == bin);
        in_bin.count() as u32
    });
    check("early_return", &|i| match i % BLOCK {
        thread @ 40..200 => block(i)[239 - thread],
        _ => 0,
    });
    check("halves_of_a_warp", &|i| match i % WARP {
        0..16 => warp(i)[3],
        _ => *warp(i)[16..].iter().max().unwrap(),
    });
    check("syncwarp", &|i| input[i ^ 31]);

    let table = [1, 0, 2, 0];
    unsafe { portable::TABLE.write(&Cpu::new(), &table).unwrap() };
    assert_eq!(unsafe { portable::BIAS.read(&Cpu::new()).unwrap() }, 9);
    check("variables", &|i| input[i] * table[i % 4] + 9);
}

#[test]
fn floats_in_registers_outlast_a_switch_of_threads() -> Result<(), Error> {
    let input = Vec::from_iter((0..256).map(|i| i as f32 / 256.0));
    let mut out = [0.0; 256];
    let softmax = FLOATS.by_name("floats_softmax")?;
    unsafe { softmax.launch(&Cpu::new(), Launch::new(1, 256), (&input, &mut out))? };
    for (i, found) in out.into_iter().enumerate() {
        let sum: f32 = group(&input, WARP, i).iter().map(|x| x.exp()).sum();
        assert!((found - input[i].exp() / sum).abs() < 1e-6, "{i}: {found}");
    }
    Ok(())
}

#[test]
fn templates_overloads_references_and_partial_warps() -> Result<(), Error> {
    let cpu = Cpu::with_threads(3)?;
    let one = Launch::new(1, 1);
    let mut int = [0; 2];
    let mut float = [0.0];
    let mut masks = [0; 40];
    unsafe {
        portable::nested_apply_Negate_int(&cpu, one, 5, &[1], &mut int)?;
        portable::nested_which_int_ptr(&cpu, one, &mut int[1..])?;
        portable::nested_which_float_ptr(&cpu, one, &mut float)?;
        portable::active_lanes(&cpu, Launch::new(1, 40), &mut masks)?;
    }
    assert_eq!(int, [-4, 1]);
    assert_eq!(float, [2.0]);
    assert_eq!(masks[3], 0x4924_9249);
    // The second warp has only eight lanes.
    assert_eq!(masks[33], 0b1001_0010);
    Ok(())
}

#[test]
fn failures_name_the_kernel_the_block_and_the_thread() {
    let cpu = Cpu::new();
    let mut input = [0; 64];
    input[2] = 7;
    input[9] = 13;
    let error = unsafe { portable::checked(&cpu, Launch::new((1, 2), 64), &input) }.unwrap_err();
    assert!(matches!(
        &error,
        Error::KernelFailed { kernel, block: [0, 1, 0], thread: [9, 0, 0], .. }
            if kernel == "checked"
    ));
    assert!(
        error
            .to_string()
            .contains("!= 13 || blockIdx.y == 0) failed at kernels/both/portable.cu:"),
        "{error}"
    );
    for (mode, expected) in [
        (
            0,
            "thread [0, 0, 0]: its warp operation with the mask 0xffffffff is never met, \
             since lane 5",
        ),
        (
            1,
            "thread [5, 0, 0]: its barrier at kernels/both/portable.cu:",
        ),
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
        let launch = Launch::new(1, 256).shared_memory(1024);
        let mut out = [0; 256];
        unsafe { ints(&Cpu::new(), launch, "ints_tree_sum", &[3; 256], &mut out).unwrap() };
        out[0]
    }

    /// What a thread saw while its thread-local values were being dropped.
    struct Report {
        sum: u32,
        neighbours: Vec<Vec<u8>>,
    }

    struct LaunchOnDrop(mpsc::Sender<Report>);

    impl Drop for LaunchOnDrop {
        fn drop(&mut self) {
            // These take the place of the shared memory that this thread has freed, so a launch
            // that still used it would overwrite them.
            let sizes = [1024, 227 << 10].repeat(8);
            let neighbours = sizes.into_iter().map(|len| vec![7; len]).collect();
            let sum = sum();
            self.0.send(Report { sum, neighbours }).unwrap();
        }
    }

    thread_local!(static LAST: OnceCell<LaunchOnDrop> = const { OnceCell::new() });

    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::spawn(|| {
        // This is set before the first launch, so it is dropped after the runtime's own values.
        LAST.with(|last| _ = last.set(LaunchOnDrop(sender)));
        sum()
    });
    assert_eq!(thread.join().unwrap(), 768);
    let report = receiver.recv().unwrap();
    assert_eq!(report.sum, 768);
    assert!(report.neighbours.concat().iter().all(|byte| *byte == 7));
}

#[test]
fn threads_that_cannot_start_are_an_error() {
    let mut probe = on_target(env!("CARGO_BIN_EXE_probe"));
    // No system can give a thread a stack of this size.
    probe
        .arg("cpu")
        .env("RUST_MIN_STACK", (1u64 << 60).to_string());
    Ran::of(&mut probe).succeeds(&["cpu: Err(`Cpu`: cannot start rayon's threads"]);
}

#[test]
fn missing_code_and_members_are_typed_errors() {
    let cpu = Cpu::new();
    let one = Launch::new(1, 1);
    assert!(matches!(
        unsafe { portable::only_on_the_gpu(&cpu, one, &mut [0]) },
        Err(Error::NoCpuCode { .. })
    ));
    assert!(matches!(
        unsafe { saxpy(&cpu, one, 0.0, &[0.0], &mut [0.0], 1) },
        Err(Error::NoCpuCode { .. })
    ));
    let unknown = INTS.by_name("ints_none").unwrap_err().to_string();
    assert!(unknown.contains("it has: ints_atomics, ints_bits"));
    assert_eq!(
        ADD.of::<u8>().unwrap_err().to_string(),
        "`add` has no match for `u8`; it has: f32, i64, isize"
    );
}
