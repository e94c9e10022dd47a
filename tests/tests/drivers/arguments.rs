//! The arguments that reach the driver.

use crate::stand_in::{AMPERE, HOPPER, with_driver};
use ptx_runtime::{Aliased, DeviceAddr, Error, Foreign, Launch, dynamic, lend};
use ptx_tests::kernels::{self, Image, Texel, basics, features};

const ONE_BLOCK: Launch = Launch::for_len(1);

#[test]
fn values_and_buffers_arrive_in_order_on_every_launch() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let x = driver.buffer("x", &stream);
        let mut y = driver.buffer("y", &stream);
        // A kernel's first launch takes another path through the runtime than later ones.
        unsafe {
            kernels::saxpy(&stream, ONE_BLOCK, 2.5, &x, &mut y, u32::MAX)?;
            kernels::saxpy(
                &stream,
                ONE_BLOCK,
                -0.25,
                &x.slice(1..),
                &mut y.slice_mut(3..),
                7,
            )?;
        }
        driver.expect(&[
            "default: saxpy<<<1x1x1, 256x1x1, 0>>>(2.5, x, y, 4294967295)",
            "default: saxpy<<<1x1x1, 256x1x1, 0>>>(-0.25, x+4, y+12, 7)",
        ]);
        Ok(())
    });
}

#[test]
fn an_absent_buffer_is_a_null_pointer() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let from = driver.buffer("from", &stream);
        let mut to = driver.buffer("to", &stream);
        unsafe {
            kernels::copy_or_zero(&stream, ONE_BLOCK, Some(&from), &mut to)?;
            kernels::copy_or_zero(&stream, ONE_BLOCK, None, &mut to)?;
        }
        driver.expect(&[
            "default: _Z12copy_or_zeroPiS_<<<1x1x1, 256x1x1, 0>>>(from, to)",
            "default: _Z12copy_or_zeroPiS_<<<1x1x1, 256x1x1, 0>>>(null, to)",
        ]);
        Ok(())
    });
}

#[test]
fn a_struct_arrives_by_value_with_the_pointer_inside_it() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let data = driver.buffer::<f32>("data", &stream);
        let mut out = driver.buffer("out", &stream);
        let image = Image {
            first: Texel(0.5, 640),
            data: DeviceAddr::of(&data, &stream).wrapping_add(2),
        };
        unsafe { kernels::shade(&stream, ONE_BLOCK, image, &mut out)? };
        driver.expect(&["default: shade<<<1x1x1, 256x1x1, 0>>>({0.5, 640, data+8}, out)"]);
        Ok(())
    });
}

#[test]
fn arguments_in_a_nested_tuple_follow_the_others() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let mut out = driver.buffer("out", &stream);
        unsafe {
            basics::many(
                &stream, ONE_BLOCK, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18,
                19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, &mut out,
            )?;
        }
        let numbers = ptx_manifest::join(1..=30);
        driver.expect(&[&format!(
            "default: many<<<1x1x1, 256x1x1, 0>>>({numbers}, out)"
        )]);
        Ok(())
    });
}

#[test]
fn families_and_sets_launch_the_member_that_was_picked() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let bytes = driver.buffer::<u8>("bytes", &stream);
        let mut floats = driver.buffer::<f32>("floats", &stream);
        let longs = driver.buffer::<i64>("longs", &stream);
        let mut sums = driver.buffer::<i64>("sums", &stream);
        unsafe {
            kernels::add(&stream, ONE_BLOCK, &longs, -(1 << 40), &mut sums)?;
            kernels::decode(&stream, ONE_BLOCK, "decode_i8", &bytes, &mut floats)?;
        }
        driver.expect(&[
            "default: add_i64<<<1x1x1, 256x1x1, 0>>>(longs, -1099511627776, sums)",
            "default: decode_i8<<<1x1x1, 256x1x1, 0>>>(bytes, floats)",
        ]);
        Ok(())
    });
}

#[test]
fn a_kernel_from_a_dynamic_module_takes_the_same_arguments() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let mut out = driver.buffer::<i32>("out", &stream);
        let image = dynamic::Image::from_fatbin(kernels::ONLY_AMPERE.module().as_bytes())?;
        let module = dynamic::Module::builder("fill").image(image).build()?;
        let fill = module.kernel::<(i16, &mut [i32])>("fill")?;
        unsafe { fill.launch(&stream, ONE_BLOCK, (i16::MIN, &mut out))? };
        driver.expect(&["default: fill<<<1x1x1, 256x1x1, 0>>>(-32768, out)"]);
        Ok(())
    });
}

#[test]
fn parts_of_adapted_and_lent_buffers_keep_their_offsets() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let x = driver.buffer::<i32>("x", &stream);
        let mut y = driver.buffer::<i32>("y", &stream);
        unsafe {
            let foreign = Foreign::new(&stream, DeviceAddr::of(&x, &stream).wrapping_add(1), 1);
            let mut aliased = Aliased::new(&y).slice(2..).unwrap().slice(3..).unwrap();
            features::consume(&stream, ONE_BLOCK, &foreign, &mut aliased)?;
        }
        lend(&stream, (&x, &mut y), |(x, mut y)| {
            let x = x.slice(4..).unwrap();
            let mut y = y.slice_mut(15..).unwrap();
            unsafe { features::consume(&stream, ONE_BLOCK, &x, &mut y) }
        })??;
        driver.expect(&[
            "default: consume<<<1x1x1, 256x1x1, 0>>>(x+4, y+20)",
            "default: consume<<<1x1x1, 256x1x1, 0>>>(x+16, y+60)",
        ]);
        Ok(())
    });
}

#[test]
fn a_buffer_of_another_gpu_launches_and_lends_nothing() {
    with_driver(|driver| {
        let stream = driver.default_stream(AMPERE);
        let near = driver.buffer("near", &stream);
        let mut far = driver.buffer("far", &driver.default_stream(HOPPER));
        let launched = unsafe { kernels::saxpy(&stream, ONE_BLOCK, 1.0, &near, &mut far, 1) };
        assert!(matches!(
            launched,
            Err(Error::WrongDevice {
                argument: 3,
                buffer: HOPPER,
                stream: AMPERE,
                ..
            })
        ));
        let lent = lend(&stream, (&near, &far), |_| ());
        assert!(matches!(lent, Err(Error::WrongDevice { argument: 2, .. })));
        driver.expect(&[]);
        Ok(())
    });
}

#[test]
fn a_checked_buffer_must_lie_in_one_allocation_of_its_own_gpu() {
    with_driver(|driver| {
        let own = driver.default_stream(AMPERE);
        let other = driver.default_stream(HOPPER);
        let x = driver.buffer::<i32>("x", &own);
        let address = DeviceAddr::of(&x, &own);
        let checked = |stream, len| unsafe { Foreign::checked(stream, address, len) };
        let refusal = |stream, len| checked(stream, len).unwrap_err().to_string();
        assert!(refusal(&own, 17).contains("ends 4 bytes after its allocation"));
        assert!(refusal(&other, 16).contains("out of the reach of GPU 1"));

        let mut x = checked(&own, 16)?;
        let (from, mut to) = x.split_at_mut(8).unwrap();
        let from = from.slice(1..).unwrap();
        driver.take_calls();
        unsafe { ptx_tests::kernels::features::consume(&own, Launch::new(1, 1), &from, &mut to)? };
        driver.expect(&["default: consume<<<1x1x1, 1x1x1, 0>>>(x+4, x+32)"]);
        Ok(())
    });
}
