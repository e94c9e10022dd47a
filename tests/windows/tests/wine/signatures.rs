//! Signatures under MSVC's ABI, for which the front end writes other by-products.

use crate::*;
use ptx_manifest::{Body, Interface, Scalar, Type};

fn interface_of(source: &str) -> Interface {
    let project = project(&[("k.cu", source)]);
    project.build("file=k.cu archs=compute_80").succeeds(&[]);
    project.module().interface
}

/// The size and alignment of each parameter of the first kernel.
fn layouts(interface: &Interface) -> Vec<Result<(u64, u64), &str>> {
    let kernel = &interface.kernels[0];
    assert_eq!(kernel.item.problem, None);
    let types = kernel.params.iter().map(|param| param.ty.as_ref().unwrap());
    Vec::from_iter(types.map(|ty| interface.measure(ty)))
}

#[test]
fn long_has_32_bits_and_bit_fields_lie_as_msvc_puts_them() {
    let interface = interface_of(
        "struct Longs { long a; long b; };
        struct Mixed { char a: 3; int b: 4; int c: 30; short d; char e: 2; int: 0; char f; };
        struct Idle { char a; long long: 0; char b; };
        union Either { char a; int b: 3; };
        #pragma pack(push, 2)
        struct Packed { char a; int b: 4; long long c: 3; char d; };
        #pragma pack(pop)
        __global__ void k(long, Longs, wchar_t, Mixed, Idle, Either, Packed) {}",
    );
    let long = &interface.kernels[0].params[0];
    assert_eq!(long.ty, Some(Type::Scalar(Scalar::I32)));
    let expected = [(4, 4), (8, 4), (2, 2), (20, 4), (2, 1), (4, 1), (16, 2)];
    assert_eq!(layouts(&interface), expected.map(Ok));
}

#[test]
fn the_compiler_confirms_structs_and_defines_those_that_are_only_pointed_to() {
    let interface = interface_of(
        "struct Unread { int a; long long b[3]; };
        struct Base { int x; char c; };
        struct Derived : Base { char y; };
        struct __align__(16) Aligned { char c; __declspec(align(8)) int z; };
        enum Plain { A, B = -3 };
        enum class Wide : long long { Far = 1ll << 40 };
        struct Enums { Plain plain; Wide wide; };
        __global__ void k(Unread*, cudaExtent, Derived, Aligned, Plain, Wide, Enums) {}",
    );
    let expected = [(8, 8), (24, 8), (12, 4), (16, 16), (4, 4), (8, 8), (16, 8)];
    assert_eq!(layouts(&interface), expected.map(Ok));
    assert_eq!(interface.types["Unread"].size, 32);
    let Body::Enum { values, .. } = &interface.types["Wide"].body else {
        panic!("{:?}", interface.types["Wide"]);
    };
    assert_eq!(values[0].1, 1 << 40);
}

#[test]
fn a_constant_is_read_through_the_macros_of_device_and_host_code() {
    let source = "#define WIDE (2 * sizeof(long))\n\
        #ifdef __CUDA_ARCH__\n#define SIDE 2\n#else\n#define SIDE 1\n#endif\n__global__ void k() {}";
    let project = project(&[("k.cu", source)]);
    let settings = "file=k.cu archs=compute_80 launchers constant=WIDE constant=SIDE";
    // The first has a value, or it would be the one that is refused.
    project
        .build(settings)
        .fails(&["`SIDE`", "the integer 1 in the host code"]);
}
