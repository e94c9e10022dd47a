//! What the runtime's values tell about themselves: getters, and the causes of errors.

use ptx_runtime::{
    Arch, Device, Dim, Error, Launch, Queue,
    cudarc::driver::{
        DriverError, LaunchConfig,
        sys::{CUdevice_attribute, CUresult},
    },
    dynamic::{Image, Module},
};
use ptx_tests::project::{Ran, stand_in_driver};
use std::{
    error::Error as _,
    panic::{RefUnwindSafe, UnwindSafe},
    process::Command,
};

#[test]
fn a_dim_tells_its_axes() {
    let dim = Dim::from((2, 3, 4));
    assert_eq!([dim.x(), dim.y(), dim.z()], [2, 3, 4]);
    assert_eq!(Dim::from(7).to_array(), [7, 1, 1]);
}

#[test]
fn a_launch_tells_what_was_asked_for() {
    let covering = Launch::for_2d(640, 480);
    assert_eq!(covering.get_threads(), Some([640, 480, 1]));
    assert_eq!(covering.get_grid(), None);
    assert_eq!(covering.get_block(), None);
    assert_eq!(covering.get_cluster(), None);
    assert_eq!(covering.get_shared_memory(), 0);

    let exact = Launch::from(LaunchConfig {
        grid_dim: (8, 4, 2),
        block_dim: (32, 2, 1),
        shared_mem_bytes: 100,
    });
    assert_eq!(exact.get_threads(), None);
    assert_eq!(exact.get_grid(), Some(Dim::from((8, 4, 2))));
    assert_eq!(exact.get_block(), Some(Dim::from((32, 2))));
    assert_eq!(exact.get_shared_memory(), 100);
    assert_eq!(exact.cluster(2).get_cluster(), Some(Dim::from(2)));

    assert!(exact.cooperative().is_cooperative());
    assert!(!exact.cooperative().is_programmatic_dependent());
    assert!(exact.programmatic_dependent().is_programmatic_dependent());
    assert!(!exact.programmatic_dependent().is_cooperative());
}

fn ptx_with(target: &str, kernels: &[&str]) -> Image {
    let mut text = format!(".version 8.0\n.target {target}\n.address_size 64\n");
    for kernel in kernels {
        text += &format!(".visible .entry {kernel}()\n{{\nret;\n}}\n");
    }
    Image::from_ptx(&text).unwrap()
}

#[test]
fn a_dynamic_module_tells_what_it_holds() {
    let hopper = ptx_with("sm_90", &["zero", "fast"]);
    let ampere = ptx_with("sm_80", &["zero", "copy"]);
    let builder = Module::builder("ops").image(hopper.clone()).image(ampere);
    let module = builder.build().unwrap();

    assert_eq!(module.name(), "ops");
    assert_eq!(module.images().len(), 2);
    assert_eq!(module.images()[0].as_bytes(), hopper.as_bytes());
    let archs: Vec<Arch> = module.targets().iter().map(|each| each.arch()).collect();
    assert_eq!(archs, [Arch::new(9, 0), Arch::new(8, 0)]);

    let symbols: Vec<&str> = module.kernel_symbols().collect();
    assert_eq!(symbols, ["copy", "fast", "zero"]);
    for symbol in symbols {
        assert_eq!(module.kernel::<()>(symbol).unwrap().name(), symbol);
    }
}

#[test]
fn an_error_of_cudarc_keeps_its_code_and_stays_the_source() {
    for code in [
        CUresult::CUDA_ERROR_OUT_OF_MEMORY,
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
    ] {
        let error = Error::from(DriverError(code));
        let is_fault = code == CUresult::CUDA_ERROR_ILLEGAL_ADDRESS;
        assert_eq!(matches!(error, Error::Fault { .. }), is_fault);
        assert_eq!(error.driver_code(), Some(code as u32));

        let copy = error.clone();
        let source = copy.source().unwrap().downcast_ref::<DriverError>();
        assert_eq!(source.unwrap().0, code);
    }
}

#[test]
fn an_error_of_our_own_has_neither_code_nor_source() {
    let error = Image::from_cubin(b"not a cubin").unwrap_err();
    assert_eq!(error.driver_code(), None);
    assert!(error.source().is_none());
}

/// A process loads one driver for good, so the test runs itself again for each stand-in.
#[test]
fn a_failing_driver_is_the_source() {
    const IS_CHILD: &str = "PTX_TEST_PRINT_ERROR";
    if std::env::var_os(IS_CHILD).is_some() {
        let error = ptx_runtime::context(0).unwrap_err();
        println!("code: {:?}", error.driver_code());
        println!("source: {}", error.source().unwrap());
        return;
    }
    for (situation, expected) in [
        // No version of cuda.h has this code, so cudarc's enum could not hold it.
        (
            "INIT=12345",
            ["code: Some(12345)", "source: CUDA error 12345"],
        ),
        ("WITHOUT_LIBRARIES", ["code: None", "source: "]),
    ] {
        let driver = stand_in_driver(&[situation]);
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "a_failing_driver_is_the_source", "--nocapture"]);
        child.env(IS_CHILD, "1");
        child.env("LD_LIBRARY_PATH", driver.path());
        Ran::of(&mut child).succeeds(&expected);
    }
}

// A cause must not cost errors any of the traits that users' own error types rely on.
const _: () = {
    const fn has_traits<T: Clone + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    has_traits::<Error>();
    has_traits::<&Device>();
};

#[test]
fn the_private_methods_of_a_queue_leave_their_names_free() {
    trait Readable {
        fn read(&self) -> &'static str {
            "the user's own"
        }
    }
    impl Readable for ptx_runtime::Cpu {}

    fn read_from<Q: Queue + Readable>(queue: &Q) -> &'static str {
        queue.read()
    }
    assert_eq!(read_from(&ptx_runtime::Cpu::new()), "the user's own");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_device_has_the_limits_that_cudarc_reads() {
    use CUdevice_attribute::*;
    let context = ptx_runtime::context(0).unwrap();
    let device = Device::of(&context).unwrap();
    for (ours, attribute) in [
        (device.max_grid().x(), CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
        (device.max_block().z(), CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z),
        (
            device.max_threads_per_block(),
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        ),
        (
            device.max_shared_memory_per_block(),
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        ),
        (
            device.multiprocessors(),
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        ),
    ] {
        let theirs = context.attribute(attribute).unwrap();
        assert_eq!(i64::from(ours), i64::from(theirs), "{attribute:?}");
    }
}
