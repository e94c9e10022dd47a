//! Contracts and generic code, on the CPU.

use ptx_runtime::{Cpu, Error, Launch};
use ptx_tests::contracted::{self, *};

fn extents(rows: i32, width: u8, height: u8) -> Extents {
    let sides = [width, height];
    Extents { rows, sides }
}

/// The grid, the block and the computed parameter, or why the call is refused.
fn told(extents: Extents, queue: i64, bias: Option<&[f32]>) -> Result<[u32; 7], String> {
    let mut out = [0; 7];
    let result = tell_sizes(&Cpu::new(), extents, queue, bias, &mut out);
    assert!(
        result.is_ok() || out == [0; 7],
        "a refused call was launched"
    );
    result.map(|()| out).map_err(|error| error.to_string())
}

#[repr(align(16))]
struct Aligned<T>(T);

#[test]
fn generic_code_runs() -> Result<(), Error> {
    contracted::exercise(&Cpu::new())
}

#[test]
fn holes_and_bits_compute_the_launch() -> Result<(), Error> {
    contracted::exercise_holes(&Cpu::new())
}

#[test]
fn a_broken_clause_is_shown_with_its_values() {
    let mut y = [0.0; 3];
    let error = axpy(&Cpu::new(), 1.0, &[1.0; 2], &mut y).unwrap_err();
    assert!(matches!(
        error,
        Error::BrokenContract {
            clause: "x.len() == y.len()",
            ..
        }
    ));
    assert_eq!(
        error.to_string(),
        "`axpy` was not launched: `x.len() == y.len()` does not hold, with x.len() = 2, y.len() = 3"
    );
    assert_eq!(y, [0.0; 3]);
}

#[test]
fn every_operator_computes_the_launch() {
    assert_eq!(told(extents(5, 4, 2), 7, None), Ok([3, 3, 2, 4, 2, 1, 15]));
    assert_eq!(told(extents(4, 1, 3), 2, None), Ok([2, 2, 1, 1, 3, 1, 1]));
    assert_eq!(told(extents(0, 1, 1), 2, None), Ok([0; 7]));
}

#[test]
fn arithmetic_never_wraps() {
    for (extents, queue, reason) in [
        (
            extents(-1, 1, 1),
            -1,
            "has a negative value, with queue = -1, extents.rows = -1",
        ),
        (extents(1, 1, 1), 0, "has a negative value, with queue = 0"),
        (extents(1, 1, 0), 1, "divides by zero"),
        (extents(256, 1, 1), 2, "gives 256, which does not fit `u8`"),
        (
            extents(1 << 30, 1, 1),
            (1 << 34) + 1,
            "gives 18446744073709551616, which",
        ),
    ] {
        let message = told(extents, queue, None).unwrap_err();
        assert!(message.contains("`launch = (queue - 1) * extents.rows / extents.sides[1]`"));
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn an_optional_buffer_is_checked_if_it_is_there() {
    let bias = Aligned([0.0; 3]);
    let with = |bias| told(extents(1, 1, 1), 4, Some(bias));
    assert!(with(&bias.0[..2]).is_ok());
    assert!(
        with(&bias.0[..1])
            .unwrap_err()
            .contains("bias.len() = 1, queue = 4")
    );
    assert!(
        with(&bias.0[1..])
            .unwrap_err()
            .contains("`aligned(bias, 16)` does not hold")
    );
}

#[test]
fn the_threads_of_whole_blocks_must_fit_the_index() {
    let cpu = Cpu::new();
    let out = &mut [0; 7];
    cover(&cpu, extents(9, 0, 0), 33, None, out).unwrap();
    assert_eq!(out[..6], [2, 2, 1, 32, 8, 1]);

    // Both sizes fit, and so does their product until it is rounded up.
    let error = cover(&cpu, extents(1, 0, 0), (1 << 28) - 1, None, out).unwrap_err();
    let expected = "`threads = (len, extents.rows)` takes 2147483648 threads in whole blocks, but \
                    the contract's `index` type counts only to 2147483647, with len = 268435455";
    assert!(error.to_string().contains(expected), "{error}");
    let error = cover_far(&cpu, extents(1, 0, 0), u32::MAX.into(), None, out).unwrap_err();
    assert!(
        error.to_string().contains("counts only to 4294967295"),
        "{error}"
    );
}

#[test]
fn families_and_sets_have_contracts() -> Result<(), Error> {
    let cpu = Cpu::new();
    let mut doubles = [9.0; 3];
    count_up::<f64, _>(&cpu, &mut doubles)?;
    assert_eq!(doubles, [0.0, 1.0, 2.0]);

    let mut bytes = Aligned([9; 16]);
    count_up_bytes(&cpu, "count_up_u32", &mut bytes.0, 2)?;
    assert_eq!(bytes.0[..9], [0, 0, 0, 0, 1, 0, 0, 0, 9]);
    assert!(count_up_bytes(&cpu, "count_up_f64", &mut bytes.0, 3).is_err());
    Ok(())
}

#[test]
fn a_buffer_must_be_aligned_for_the_cpp_element() -> Result<(), Error> {
    let cpu = Cpu::new();
    let mut bytes = Aligned([9; 16]);
    count_up_bytes(&cpu, "count_up_u32", &mut bytes.0[4..], 1)?;
    let error = count_up_bytes(&cpu, "count_up_f64", &mut bytes.0[4..], 1).unwrap_err();
    assert!(
        matches!(
            error,
            Error::Misaligned {
                argument: 1,
                alignment: 8,
                ..
            }
        ),
        "{error}"
    );

    // The handle is unsafe, and is checked too.
    let handle = COUNT_UP_BYTES.by_name("count_up_u32")?;
    let launched = unsafe { handle.launch(&cpu, Launch::new(1, 1), (&mut bytes.0[9..], 1)) };
    assert!(
        launched
            .unwrap_err()
            .to_string()
            .contains("needs a multiple of 4")
    );
    assert_eq!(bytes.0[8..], [9; 8]);
    Ok(())
}

#[test]
fn an_empty_buffer_does_not_pass_for_one_that_is_there() -> Result<(), Error> {
    let cpu = Cpu::new();
    let mut x = [1.0; 8];
    let refusal = |result: Result<(), Error>| result.unwrap_err().to_string();
    let message = refusal(clear(&cpu, &mut x[..2], Some(&[]), 8));
    assert!(
        message.contains("asks whether `chosen` is there, but it is `Some` of an empty buffer")
    );
    let message = refusal(clear(&cpu, &mut x[..2], None, 8));
    assert!(message.contains("with chosen.is_some() = false, x.len() = 2"));
    assert_eq!(x, [1.0; 8]);
    clear(&cpu, &mut x[..2], Some(&[0]), 8)?;
    assert_eq!(x[..3], [0.0, 1.0, 1.0]);

    // This contract asks with `is_none`, and the length would meet it.
    let message = told(extents(1, 1, 1), 1, Some(&[])).unwrap_err();
    assert!(message.contains("`Some` of an empty buffer"), "{message}");
    Ok(())
}

#[test]
fn conditions_take_bools_negation_and_emptiness() -> Result<(), Error> {
    let cpu = Cpu::new();
    let mut out = [0];
    mark_if(&cpu, false, None)?;
    mark_if(&cpu, false, Some(&mut out[..0]))?;
    mark_if(&cpu, true, Some(&mut out))?;
    assert_eq!(out, [1]);
    for absent in [None, Some(&mut out[..0])] {
        assert_eq!(
            mark_if(&cpu, true, absent).unwrap_err().to_string(),
            "`mark_if` was not launched: `!(wanted && out.is_empty())` does not hold, \
             with wanted = true, out.len() = 0"
        );
    }
    // The conditions come first, even if there are no threads.
    assert!(clear(&cpu, &mut [], None, 0).is_err());
    Ok(())
}
