//! A library that keeps its own call sites, and so turns the runtime's default features off.

use crate::*;
use ptx_manifest::readers::{fatbin, ptx};

const BUILD_SCRIPT: &str = r#"fn main() {
    let mut build = ptx_build::Build::new();
    build.archs(["80-real"]).ptx_text(true);
    ptx_build::compile_all([
        &*build.clone().file("heavy.cu").split(true),
        build.clone().file("host.cu").launchers(true),
    ]);
}"#;

const HOST: &str = r#"
struct Size { int rows; float gain; };
extern "C" __global__ void beside_a_launcher() {}
extern "C" int rows_of(Size size) { return size.rows; }
"#;

const LIBRARY: &str = r#"#![deny(warnings)]
ptx_runtime::embed!();

macro_rules! modules {
    ($($constant:ident $name:literal)*) => {
        $(pub const $constant: &ptx_runtime::Module = ptx_runtime::module!($name);)*
    };
}
modules!(HEAVY "heavy" HOST "host");

/// It is compiled whether or not a program calls it.
#[inline(never)]
pub fn text(module: &ptx_runtime::Module) -> &'static str {
    module.ptx().unwrap()
}

#[derive(Clone, Copy, ptx_runtime::DeviceType)]
#[repr(C)]
pub struct Size { pub rows: i32, pub gain: f32 }

#[ptx_runtime::launchers]
unsafe extern "C" {
    pub safe fn rows_of(size: Size) -> i32;
}
"#;

const USES_FATBINS: &str = r#"fn main() {
    assert_eq!(own_sites::rows_of(own_sites::Size { rows: 7, gain: 1.0 }), 7);
    assert_eq!(own_sites::HEAVY.fatbin_for("absent"), None);
    assert_eq!(own_sites::HOST.fatbin_for("beside_a_launcher"), Some(own_sites::HOST.as_bytes()));
    for kernel in own_sites::HEAVY.kernel_names() {
        let fatbin = own_sites::HEAVY.fatbin_for(kernel).unwrap();
        assert_eq!(fatbin.as_ptr().addr() % 8, 0);
        std::fs::write(kernel, fatbin).unwrap();
    }
}"#;

const USES_TEXT: &str = r#"fn main() {
    for module in [own_sites::HEAVY, own_sites::HOST] {
        std::fs::write(module.name(), own_sites::text(module)).unwrap();
    }
}"#;

const HEAVY_KERNELS: [&str; 3] = ["add_to_total", "doubled_prime", "first_prime"];

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn it_gets_its_code_and_checked_launchers_and_text_only_where_that_is_used() {
    let _turn = turn();
    let files = [
        ("build.rs", BUILD_SCRIPT),
        ("heavy.cu", include_str!("../../kernels/special/heavy.cu")),
        ("host.cu", HOST),
        ("src/lib.rs", LIBRARY),
        ("src/bin/fatbins.rs", USES_FATBINS),
        ("src/bin/text.rs", USES_TEXT),
    ];
    let project = package("own-sites", "", &files);
    project.edit("Cargo.toml", "features = []", "default-features = false");
    assert!(
        !cargo(&project, "tree")
            .succeeds(&["ptx-runtime"])
            .contains("cudarc")
    );

    let read = |name: &str| fs::read(project.path(name)).unwrap();
    for linker in ["", "-C link-arg=-fuse-ld=bfd"] {
        for (program, has_text) in [("fatbins", false), ("text", true)] {
            cargo(&project, &format!("rustc --bin {program} -- {linker}")).succeeds(&[]);
            let path = target_dir().join("debug").join(program);
            Ran::of(&mut in_package(&path, &project, "")).succeeds(&[]);
            let bytes = fs::read(path).unwrap();
            let found = String::from_utf8_lossy(&bytes).contains(".entry first_prime");
            assert_eq!(found, has_text, "{program} {linker}");
        }
        for (module, kernels) in [
            ("heavy", &HEAVY_KERNELS[..]),
            ("host", &["beside_a_launcher"]),
        ] {
            let entries = ptx::read(&read(module)).unwrap().entries;
            let mut symbols = Vec::from_iter(entries.iter().map(|entry| entry.symbol.as_str()));
            symbols.sort();
            assert_eq!(symbols, kernels);
        }
    }
    for kernel in HEAVY_KERNELS {
        let bytes = read(kernel);
        let part = fatbin::read(&bytes).unwrap();
        let entries = part.images[0].contents().unwrap().unwrap().entries;
        assert_eq!(
            Vec::from_iter(entries.iter().map(|entry| &entry.symbol)),
            [kernel]
        );
    }

    project.edit("src/lib.rs", "HOST \"host\"", "HOST \"hots\"");
    project.edit("src/lib.rs", "gain: f32", "gain: u32");
    project.edit(
        "src/lib.rs",
        "macro_rules!",
        "ptx_runtime::kernel! {}\nmacro_rules!",
    );
    cargo(&project, "build --lib").fails(&[
        "the build has no module `hots`; it has: heavy, host",
        "`size` does not match `Size size`",
        "`kernel!` needs the feature `cudarc`",
    ]);

    // A program that names an API level has cudarc, whatever it says of the default features.
    let with_level = "default-features = false, features = [\"cuda-12000\"]";
    project.edit("Cargo.toml", "default-features = false", with_level);
    cargo(&project, "tree --edges features --invert ptx-runtime")
        .succeeds(&["ptx-runtime feature \"cudarc\""]);
}
