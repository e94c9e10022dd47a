//! Feeds every parser damaged copies of real input. `PTX_FUZZ_ROUNDS` and `PTX_FUZZ_SEED` make longer runs.

use crate::*;
use ptx_build::fuzzing;
use ptx_manifest::readers::{cubin, fatbin, ptx};
use ptx_tests::random::Random;

fn fuzz(sample: &[u8], parse: impl Fn(&[u8])) {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut random = Random(number("PTX_FUZZ_SEED", 1));
    (0..number("PTX_FUZZ_ROUNDS", 300)).for_each(|_| parse(&random.mangle(sample)));
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

fn compiled() -> impl Fn(&str) -> Vec<u8> {
    let project = project(&[("k.cu", include_str!("../../kernels/special/shapes.cu"))]);
    Ran::of(
        Command::new(nvcc())
            .args(["-cubin", "--keep", "-arch=sm_90", "k.cu"])
            .current_dir(project.path("")),
    )
    .succeeds(&[]);
    move |name| fs::read(project.path(name)).unwrap()
}

#[test]
fn by_products() {
    let read = compiled();
    let (contents, device, stub) = (
        ptx::read(&read("k.ptx")).unwrap(),
        read("k.cudafe1.gpu"),
        read("k.cudafe1.stub.c"),
    );
    let check = |device: &[u8], stub: &[u8]| {
        let interface = fuzzing::by_products(
            &text(device),
            &text(stub),
            "# 1 \"k.cu\"\n__int128 wide;",
            &contents,
        );
        // Whatever was read, the sizes stay those of the PTX.
        for value in interface.kernels.iter().flat_map(|kernel| &kernel.params) {
            assert!(
                value
                    .ty
                    .as_ref()
                    .is_none_or(|ty| interface.measure(ty).unwrap().0 == value.size)
            );
        }
        ptx_manifest::bindings::infer(&interface);
    };
    fuzz(&device, |device| check(device, &stub));
    fuzz(&stub, |stub| check(&device, stub));
    for deep in ["struct A { ", "(*", "int *", "typedef int a[1]"] {
        check((deep.repeat(20_000) + &"};".repeat(20_000)).as_bytes(), b"");
    }
}

#[test]
fn images() {
    let read = compiled();
    fuzz(&read("k.ptx"), |bytes| _ = ptx::read(bytes));
    fuzz(&read("k.cubin"), |bytes| _ = cubin::read(bytes));
    let packed = ptx_tests::kernels::SAXPY.module().as_bytes();
    assert!(fatbin::read(packed).is_ok());
    fuzz(packed, |bytes| {
        fatbin::read(bytes)
            .iter()
            .flat_map(|fatbin| &fatbin.images)
            .for_each(|image| _ = image.contents())
    });
}

#[test]
fn texts() {
    let (index, list) = (
        include_bytes!("../../fixtures/bundle-v1/prebuilt/bundle.json"),
        "80;8.6+PTX, sm_90a 100f,compute_75 89-real",
    );
    assert!(fuzzing::bundle_index(index) && fuzzing::targets(list));
    fuzz(index, |bytes| _ = fuzzing::bundle_index(bytes));
    fuzz(list.as_bytes(), |bytes| _ = fuzzing::targets(&text(bytes)));
    let source = include_str!("../../kernels/both/portable.cu")
        .replace("__shared__", "__ptx_shared__")
        .replace("__global__", "__attribute__((global)) __ptx_global__");
    fuzz(format!("# 1 \"k.cu\"\n# 1 \"/usr/a\\\\b.h\" 1 3 4\nauto s = R\"x(a)x\";\n# 2 \"k.cu\" 2\n{source}").as_bytes(), fuzzing::preprocessed);
}
