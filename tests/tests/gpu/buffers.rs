//! Generic code, contracts, pinned memory and aliases on the GPU.

use crate::*;
use ptx_runtime::{Aliased, Error, Pinned, Queue, lend};
use ptx_tests::contracted::{Extents, axpy, count_up_bytes, cover, cover_far, exercise};
use ptx_tests::kernels::features::{CONSUME, consume, produce};

const SLOW: i64 = 200_000_000;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn generic_code_runs_on_every_kind_of_stream() -> Outcome {
    let context = ptx_runtime::context(0)?;
    for stream in [
        context.default_stream(),
        context.per_thread_stream(),
        stream(),
    ] {
        exercise(&stream)?;
        exercise(&&stream)?;
        exercise(&*stream)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_index_type_limits_first_and_warm_launches_alike() -> Outcome {
    let stream = stream();
    let mut out = stream.zeros::<u32>(7)?;
    let extents = Extents {
        rows: 1,
        sides: [0; 2],
    };
    for _ in 0..2 {
        assert_fails(
            cover(&stream, extents, (1 << 28) - 1, None, &mut out),
            &["2147483648 threads"],
        );
        cover(&stream, extents, 33, None, &mut out)?;
    }
    cover_far(&stream, extents, 1 << 31, None, &mut out)?;
    assert_eq!(get(&out)[..4], [1 << 23, 1, 1, 256]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_misaligned_view_is_refused_before_it_can_fault() -> Outcome {
    let stream = stream();
    let mut bytes = stream.zeros::<u8>(32)?;
    let launched = count_up_bytes(&stream, "count_up_f64", &mut bytes.slice_mut(4..), 2);
    assert!(matches!(
        launched,
        Err(Error::Misaligned { alignment: 8, .. })
    ));
    Ok(stream.synchronize()?)
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn kernels_use_pinned_memory_and_the_host_waits_for_them() -> Outcome {
    let stream = stream();
    let mut pinned = Pinned::new(unsafe { stream.context().alloc_pinned::<i32>(1)? })?;
    pinned.as_mut_slice()?[0] = 7;
    let mut seen = put(&stream, &[0]);
    unsafe {
        consume(&stream, one(), &pinned, &mut seen)?;
        produce(&stream, one(), SLOW, 42, &mut pinned)?;
    }
    assert_eq!(pinned.as_slice()?, [42]);
    assert_eq!(get(&seen), [7]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn another_stream_waits_for_a_write_through_an_aliased_view() -> Outcome {
    let producer = stream();
    let consumer = stream();
    CONSUME.preload(producer.context())?;
    let mut data = put(&producer, &[0]);
    let mut seen = put(&consumer, &[0]);
    unsafe {
        produce(
            &producer,
            one(),
            SLOW,
            1,
            &mut Aliased::of(&data.slice_mut(..)),
        )?;
        consume(&consumer, one(), &data, &mut seen)?;
        assert_eq!(get(&seen), [1]);
        produce(&producer, one(), SLOW, 2, &mut Aliased::of(&data.slice(..)))?;
        consume(&consumer, one(), &data, &mut seen)?;
        assert_eq!(get(&seen), [2]);
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_lent_buffer_works_in_place() -> Outcome {
    let stream = stream();
    let mut x = put(&stream, &[1.0, 2.0]);
    lend(&stream, &mut x, |x| {
        axpy(&stream, 2.0, &x, &mut unsafe { x.alias() })
    })??;
    assert_eq!(get(&x), [3.0, 6.0]);
    Ok(())
}
