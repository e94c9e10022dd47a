//! That each form of declaration launches the right kernel with the right arguments.

use crate::*;
use ptx_runtime::{DeviceAddr, DeviceType, Kernel, Queue, cudarc::driver::LaunchConfig};
use ptx_tests::kernels::*;

/// A safe wrapper as users write them, generic over the queue.
fn double<Q: Queue>(queue: &Q, x: &Q::In<'_, f32>, y: &mut Q::Out<'_, f32>, n: u32) -> Outcome {
    unsafe { saxpy(queue, Launch::for_len(n as usize), 2.0, x, y, n) }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn slices_views_addresses_and_handles() -> Outcome {
    const HANDLE: Kernel<(f32, &[f32], &mut [f32], u32)> = SAXPY;
    let stream = stream();
    let x = put(&stream, &[1.0, 2.0, 3.0]);
    let mut y = put(&stream, &[0.0; 3]);
    double(&stream, &x, &mut y, 3)?;
    double(&*stream, &x.slice(2..), &mut y.slice_mut(..1), 1)?;
    unsafe {
        HANDLE.launch(
            &stream,
            LaunchConfig::for_num_elems(3),
            (1.0, &x, &mut y, 3),
        )?
    };
    let first_x = DeviceAddr::of(&x, &stream);
    let last_y = DeviceAddr::of(&y, &stream).wrapping_add(2);
    unsafe { saxpy_at(&stream, one(), 10.0, first_x, last_y, 1)? };
    assert_eq!(get(&y), [9.0, 6.0, 19.0]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn none_and_an_empty_buffer_are_null() -> Outcome {
    let stream = stream();
    let from = put(&stream, &[4]);
    let mut to = put(&stream, &[9]);
    unsafe { copy_or_zero(&stream, one(), None, &mut to)? };
    assert_eq!(get(&to), [0]);
    unsafe { copy_or_zero(&stream, one(), Some(&from), &mut to)? };
    assert_eq!(get(&to), [4]);
    unsafe { basics::copy_or_zero(&stream, one(), &mut stream.null::<i32>()?, &mut to)? };
    assert_eq!(get(&to), [0]);
    Ok(())
}

/// `value + value`, from the kernel that is picked for its type at run time.
fn add_any<T: DeviceType>(value: T) -> Result<T, ptx_runtime::Error> {
    let stream = stream();
    let a = put(&stream, &[value]);
    let mut out = put(&stream, &[value]);
    unsafe {
        ADD.of::<T>()?
            .launch(&stream, one(), (&a, value, &mut out))?
    };
    Ok(get(&out)[0])
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn families_and_sets() -> Outcome {
    assert_eq!(add_any(1.5f32)?, 3.0);
    assert_eq!(add_any(1i64 << 40)?, 1 << 41);
    assert_eq!(add_any(-2isize)?, -4);

    let stream = stream();
    let bytes = put(&stream, &[255u8, 1, 0, 0]);
    let mut wide = put(&stream, &[0f64]);
    let mut float = put(&stream, &[0f32]);
    unsafe { cast(&stream, one(), &bytes, &mut wide)? };
    assert_eq!(get(&wide), [255.0]);
    unsafe { decode(&stream, one(), "decode_u16", &bytes, &mut float)? };
    assert_eq!(get(&float), [511.0]);
    let decode_i8 = DECODE.by_name("decode_i8")?;
    unsafe { decode_i8.launch(&stream, one(), (&bytes, &mut float))? };
    assert_eq!(get(&float), [-1.0]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn overloads_templates_and_modules() -> Outcome {
    let stream = stream();
    let mut narrow = put(&stream, &[0f32; 2]);
    let mut wide = put(&stream, &[0f64; 2]);
    let mut byte = put(&stream, &[0u8]);
    let mut int = put(&stream, &[0; 4]);
    unsafe {
        overloaded_f32(&stream, one(), &mut narrow)?;
        overloaded(&stream, one(), &mut wide)?;
        width(&stream, one(), &mut narrow.slice_mut(1..))?;
        width(&stream, one(), &mut wide.slice_mut(1..))?;
        sum(&stream, one(), &put(&stream, &[1u8, 2, 3, 4]), &mut byte)?;
        twin(&stream, one(), &mut int)?;
        unreadable(&stream, one(), DeviceAddr::NULL, &mut int.slice_mut(1..), 0)?;
        linked::call_across(&stream, one(), &mut int.slice_mut(2..))?;
        optimised::call_across(&stream, one(), &mut int.slice_mut(3..))?;
    }
    assert_eq!(get(&narrow), [32.0; 2]);
    assert_eq!(get(&wide), [64.0; 2]);
    assert_eq!(get(&byte), [10]);
    assert_eq!(get(&int), [2, 3, 42, 42]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn derived_types_and_long_lists() -> Outcome {
    let stream = stream();
    let data = put(&stream, &[4.0]);
    let mut out = stream.alloc_zeros(1)?;
    let mut int = put(&stream, &[0]);
    let image = Image {
        first: Texel(0.5, 7),
        data: DeviceAddr::of(&data, &stream),
    };
    unsafe { shade(&stream, one(), image, &mut out)? };
    assert_eq!(get(&out), [Texel(2.0, 7)]);
    #[rustfmt::skip]
    unsafe {
        basics::many(
            &stream, one(),
            1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30,
            &mut int,
        )?
    };
    assert_eq!(get(&int), [302301]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn variables_are_shared_by_every_copy_of_a_module() -> Outcome {
    ptx_runtime::kernel! {
        static COEFF: [f32; 4];
    }
    let stream = stream();
    let mut out = put(&stream, &[0.0; 4]);
    unsafe {
        COEFF.write(&stream, &[1.0, 2.0, 3.0, 4.0])?;
        assert_eq!(SHARED_WITH_HOST.read(&stream)?, 5);
        apply_coeff(&stream, Launch::new(1, 4), &mut out)?;
        assert_eq!(LAUNCHES.read(&stream)?, 4);
        assert_eq!(LIMIT.read(&stream)?, 7);
        assert_fails(LIMIT.write(&stream, &8), &["`limit`", "const"]);
    }
    assert_eq!(get(&out), [12.0, 17.0, 22.0, 27.0]);
    assert_eq!(COEFF.addr(&stream)?, basics::COEFF.addr(&stream)?);
    Ok(())
}
