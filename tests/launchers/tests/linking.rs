//! Host code is linked and called with the right arguments, which needs no GPU.

use launcher_tests::{
    foreign,
    raw::{self, Mode, Pair, Params, Sign},
};
use ptx_runtime::half::f16;
use std::{path::Path, process::Command, ptr};

/// `cudaErrorInsufficientDriver`, which is also what the runtime says where there is none.
const NO_DRIVER: i32 = 35;
/// `cudaErrorNoDevice`.
const NO_DEVICE: i32 = 100;

#[test]
fn values_structs_and_pointers_arrive() {
    assert_eq!(raw::swap_signs(Pair(1.5, 2), Sign::Minus), Pair(-1.5, -2));
    assert_eq!(raw::swap_signs(Pair(1.5, 2), Sign::Plus), Pair(1.5, 2));

    let values = [2.0f32, 3.0, 4.0];
    let params = |mode, next| Params {
        values: values.as_ptr().cast(),
        next,
        spare: [ptr::null_mut(); 2],
        len: 3,
        mode,
    };
    let product = params(Mode::Product, ptr::null());
    // SAFETY: both structs point to three values.
    assert_eq!(unsafe { raw::fold(&params(Mode::Sum, &product)) }, 33.0);

    let halves = [f16::ONE, f16::from_f32(0.5)];
    // SAFETY: there are two values.
    unsafe {
        assert_eq!(raw::first_half(halves.as_ptr(), 1), 0.5);
        assert_eq!(raw::first_half_of_bits(halves.as_ptr().cast(), 0), 1.0);
    }

    extern "C" fn negate(x: i32) -> i32 {
        -x
    }
    assert_eq!(raw::apply(negate, 4), -4);
}

#[test]
fn another_crates_types_arrive_under_a_name_that_a_macro_made() {
    let swapped = foreign::signs(foreign::other::Pair(1.5, 2), Sign::Minus as i32);
    assert_eq!((swapped.0, swapped.1), (-1.5, -2));
}

#[test]
fn the_function_that_was_checked_is_the_one_that_is_called() {
    assert_eq!(raw::overloaded(40, 2), 42);
    assert_eq!(raw::by_arch(7), 7);
    assert_eq!(raw::twice_in_another_file(21), 42);
}

#[test]
fn handles_arrays_and_enums_come_back() {
    let plan = ptr::dangling_mut();
    assert_eq!(raw::same_plan(plan, ptr::null_mut(), ptr::null_mut()), plan);
    let mut pair = Pair(1.5, 2);
    assert_eq!(raw::same_pair(&mut pair), &raw mut pair.0);
    let mut last = std::mem::MaybeUninit::new(0);
    raw::copy_last(&[1, 2, 3, 4], &mut last);
    // SAFETY: it has had a value from the start.
    assert_eq!(unsafe { last.assume_init() }, 4);
    assert!(matches!(raw::flip(Sign::Plus), Sign::Minus));
}

/// This crate's own function, which must not take the place of the library's launcher.
#[unsafe(no_mangle)]
extern "C" fn takes_any() -> i32 {
    -1
}

#[test]
fn unchecked_items_are_passed_on() {
    assert_eq!(raw::abs(-3), 3);
    // SAFETY: it reads none of the further arguments.
    assert_eq!(unsafe { raw::takes_any(2, 1, 1) }, 2);
}

fn shared_library() -> std::path::PathBuf {
    let program = std::env::current_exe().unwrap();
    program.with_file_name(libloading::library_filename("other_launchers"))
}

#[test]
fn a_second_crate_and_a_shared_library_reach_their_own_runtime() {
    let expected: &[i32] = match ptx_runtime::context(0) {
        Ok(_) => &[3],
        Err(_) => &[-NO_DRIVER, -NO_DEVICE],
    };
    assert!(expected.contains(&other_launchers::other_mark()));

    // SAFETY: the library's initialisers only register its kernels, and this is the function's type.
    let from_library = unsafe {
        let library = libloading::Library::new(shared_library()).unwrap();
        library.get::<extern "C" fn() -> i32>("other_mark").unwrap()()
    };
    assert!(expected.contains(&from_library), "{from_library}");
}

fn needed_libraries(file: &Path) -> String {
    let output = Command::new("readelf")
        .arg("-d")
        .arg(file)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines()
        .filter(|line| line.contains("NEEDED"))
        .collect()
}

#[test]
fn no_cuda_library_is_needed() {
    for file in [std::env::current_exe().unwrap(), shared_library()] {
        let needed = needed_libraries(&file);
        assert!(needed.contains("libc.so"), "{needed}");
        assert!(!needed.contains("cuda"), "{needed}");
    }
}

#[test]
fn device_code_is_in_the_program_once() {
    // This program uses the module's launchers, and its kernels too.
    std::hint::black_box(raw::launch_scale as *const ());
    let fatbin = launcher_tests::typed::COUNT.module().as_bytes();
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    // A fatbin is aligned to 8, in the file as in memory.
    let starts = (0..program.len()).step_by(8);
    let copies = starts.filter(|&start| program[start..].starts_with(fatbin));
    assert_eq!(copies.count(), 1);
}
