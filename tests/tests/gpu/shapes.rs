//! That every awkward parameter reaches the kernel with the value that Rust gave it.

use crate::*;
use ptx_runtime::{Bfloat162, Bool, DeviceAddr, Padding, float8::F8E4M3, half::bf16};
use ptx_tests::{kernels::shapes, mirrors::*};

/// Asserts that the launch writes 1, 2, 3 and so on up to `last`.
fn assert_counts_to(
    last: u8,
    launch: impl FnOnce(&Arc<CudaStream>, &mut CudaSlice<f64>) -> Outcome,
) {
    let stream = stream();
    let mut out = stream.alloc_zeros(last.into()).unwrap();
    launch(&stream, &mut out).unwrap();
    assert_eq!(get(&out), (1..=last).map(f64::from).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_field_of_every_record_arrives() {
    assert_counts_to(32, |stream, out| {
        let pointee = put(stream, &[24.0]);
        let nested = Nested(
            19,
            [20.0, 21.0, 22.0, 23.0].into(),
            DeviceAddr::of(&pointee, stream),
            [Base(25, 26), Base(27, 28)],
            true,
        );
        let derived = Derived(Base(1, 2), 3, 4.0);
        let gap = Gap(17, Padding::default(), 18);
        unsafe {
            records(
                stream,
                one(),
                derived,
                Bits(5 | 6 << 3),
                Word { f: 7.0 },
                Array([8, 9, 10]),
                Packed(11, 12),
                PackedTwo(13, 14),
                Aligned(15, 16),
                gap,
                nested,
                Empty,
                Huge(30, 31 << 64, 32),
                out,
            )?;
        }
        // A bool cannot be 29, so it is checked here and then replaced.
        assert_eq!(get(out)[28], 1.0, "the bool");
        Ok(stream.memcpy_htod(&[29.0], &mut out.slice_mut(28..29))?)
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_scalar_arrives_declared_or_inferred() -> Outcome {
    let stream = stream();
    let wide = 6 << 64 | 7;
    let vector = [9.0, 10.0, 11.0].into();
    let tiny = F8E4M3::from_f32(12.0);
    let mut declared = put(&stream, &[0.0; 12]);
    let mut inferred = put(&stream, &[0.0; 12]);
    unsafe {
        scalars(
            &stream,
            one(),
            Plain::Y,
            Small::A,
            -3,
            4,
            true,
            wide,
            8,
            0,
            vector,
            tiny,
            &mut declared,
        )?;
        shapes::scalars(
            &stream,
            one(),
            shapes::Plain::Y,
            shapes::Small::A,
            -3,
            4,
            true,
            wide,
            8,
            0,
            vector,
            tiny,
            &mut inferred,
        )?;
    }
    assert_eq!(
        get(&declared),
        [
            1.0, -1.0, -3.0, 4.0, 1.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0
        ]
    );
    assert_eq!(get(&inferred), get(&declared));
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_kind_of_pointer_arrives() {
    assert_counts_to(8, |stream, out| {
        let row = put(stream, &[3.0]);
        let last = put(stream, &[Node(DeviceAddr::NULL, 8)]);
        let rows = put(stream, &[DeviceAddr::of(&row, stream)]);
        let list = put(stream, &[Node(DeviceAddr::of(&last, stream), 0)]);
        let mut any = put(stream, &[4]);
        let mut tile = put(stream, &[[0.0; 4], [0.0, 0.0, 5.0, 0.0]]);
        let pair = Bfloat162 {
            x: bf16::ZERO,
            y: bf16::from_f32(6.0),
        };
        let mut pairs = put(stream, &[pair]);
        let mut flag = put(stream, &[Bool::from(false)]);
        unsafe {
            pointers(
                stream,
                one(),
                DeviceAddr::new(1),
                DeviceAddr::new(2),
                &rows,
                &mut any,
                &mut tile,
                &mut pairs,
                &put(stream, &[7.0]),
                &list,
                &mut flag,
                out,
            )?;
        }
        assert_eq!(get(&flag), [true.into()]);
        Ok(())
    });
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn keywords_variables_tensor_maps_and_hidden_kernels() {
    assert_counts_to(8, |stream, out| unsafe {
        WEIGHTS.write(stream, &[0.0, 0.0, 0.0, 8.0])?;
        keywords(stream, one(), 0, 0, 0, 0, 0, 0, 0, out)?;
        shapes::keywords(stream, one(), 1, 2, 3, 4, 5, 6, 7, out)?;
        assert_eq!(COUNTS.read(stream)?, [0, 0, 9]);
        assert_eq!(shapes::STATS_COUNTS.read(stream)?, [0, 0, 9]);
        Ok(())
    });
    let mut map = shapes::CUtensorMapSt { bytes: [0; 128] };
    map.bytes[0] = 1;
    map.bytes[120] = 2;
    assert_counts_to(3, |stream, out| unsafe {
        hopper(stream, Launch::for_len(1), map, 3, out)
    });
    assert_counts_to(1, |stream, out| unsafe { hidden(stream, one(), out) });
    assert_counts_to(2, |stream, out| unsafe {
        let mut float = put(stream, &[0.0]);
        let mut byte = put(stream, &[0]);
        fold(stream, one(), &put(stream, &[5.0]), &mut float)?;
        copy_u8(stream, one(), &put(stream, &[6]), &mut byte)?;
        assert_eq!(get(&float), [5.0]);
        assert_eq!(get(&byte), [6]);
        hidden(stream, one(), out)?;
        shapes::either_double_ptr(stream, one(), &mut out.slice_mut(1..))
    });
}
