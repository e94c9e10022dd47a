//! Ways into the private parsers, for the tests that feed them damaged input.

use crate::{bundle, compile, config::Config, cpu, cuda::signatures, plan::Wishes};
use ptx_manifest::{Interface, readers::Contents};

/// Reads the compiler's by-products.
pub fn by_products(device: &str, stub: &str, source: &str, contents: &Contents) -> Interface {
    let instances = &["k<int>".into()];
    signatures::read(
        &signatures::ByProducts {
            device,
            stub,
            source_with_int128: Some(source),
            instances,
            abi: Default::default(),
        },
        contents,
    )
}

/// Reads the preprocessor's output, for the GPU and for the CPU.
pub fn preprocessed(text: &[u8]) {
    compile::reduce(
        text,
        &compile::Setting {
            toolkit_prefix: "/cuda",
            instances: &["k<int>".into()],
            record_lines_from: Some("/".as_ref()),
        },
    );
    let _ = cpu::rewrite::rewrite(&String::from_utf8_lossy(text));
}

/// Whether a list of targets is accepted.
pub fn targets(list: &str) -> bool {
    let config = Config {
        archs: Some(vec![list.into()]),
        ..Config::default()
    };
    Wishes::new(&Default::default(), &config)
        .and_then(|wishes| wishes.select(&[], |_| true))
        .is_ok()
}

/// Whether a bundle's index is accepted.
pub fn bundle_index(bytes: &[u8]) -> bool {
    bundle::Index::parse(bytes).is_ok()
}
