//! Device code in memory.

use crate::{Error, Target, Version, gpu::Library};
use ptx_manifest::readers::{Contents, cubin, fatbin, ptx};
use std::{
    fmt,
    sync::{Arc, OnceLock},
};

/// PTX, a cubin or a fatbin that is known to be whole. Clones share the bytes.
///
/// The driver's load calls take no length, so nothing reaches them that has not been read to its end.
#[derive(Clone)]
pub struct Image(pub(super) Arc<Inner>);

pub(super) struct Inner {
    /// Declared first, so that it is unloaded before the bytes go.
    pub(super) library: OnceLock<Library>,
    /// The bytes, aligned for the driver and followed by a NUL.
    words: Vec<u64>,
    len: usize,
    pub(super) is_fatbin: bool,
    pub(super) contents: Vec<Contents>,
    pub(super) min_driver: Version,
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Some(library) = self.library.take() {
            // SAFETY: the last handle to its kernels is gone, since each holds this image.
            unsafe { library.unload() };
        }
    }
}

impl Image {
    /// PTX text. Its `.target` says which cards it is for.
    pub fn from_ptx(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let contents = ptx::read(text.as_bytes()).map_err(invalid("PTX"))?;
        Ok(Self::new(text.as_bytes(), vec![contents], None))
    }

    /// Machine code for one architecture.
    pub fn from_cubin(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::new(
            bytes,
            vec![cubin::read(bytes).map_err(invalid("cubin"))?],
            None,
        ))
    }

    /// A container of cubins and PTX.
    pub fn from_fatbin(bytes: &[u8]) -> Result<Self, Error> {
        let fatbin = fatbin::read(bytes).map_err(invalid("fatbin"))?;
        let contents = fatbin
            .images
            .iter()
            .filter_map(|image| image.contents().transpose())
            .collect::<Result<_, _>>();
        Ok(Self::new(
            &bytes[..fatbin.len],
            contents.map_err(invalid("fatbin"))?,
            Some(fatbin.min_driver()),
        ))
    }

    fn new(bytes: &[u8], contents: Vec<Contents>, fatbin_needs: Option<Version>) -> Self {
        let mut words = vec![0u64; bytes.len() / 8 + 1];
        // SAFETY: the words have room for the bytes and one more.
        unsafe {
            words
                .as_mut_ptr()
                .cast::<u8>()
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        let (is_fatbin, min_driver) = (fatbin_needs.is_some(), fatbin_needs.unwrap_or_default());
        Self(Arc::new(Inner {
            library: OnceLock::new(),
            words,
            len: bytes.len(),
            is_fatbin,
            contents,
            min_driver,
        }))
    }

    /// The bytes, as a file would hold them.
    pub fn as_bytes(&self) -> &[u8] {
        &self.terminated()[..self.0.len]
    }

    /// What it is compiled for: one target, or a fatbin's several.
    pub fn targets(&self) -> Vec<Target> {
        self.0
            .contents
            .iter()
            .map(|contents| contents.target)
            .collect()
    }

    pub(crate) fn terminated(&self) -> &[u8] {
        // SAFETY: the words hold `len` bytes and at least one zero after them.
        unsafe { std::slice::from_raw_parts(self.0.words.as_ptr().cast(), self.0.len + 1) }
    }
}

fn invalid(kind: &'static str) -> impl Fn(String) -> Error {
    move |reason| Error::InvalidImage { kind, reason }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("targets", &self.targets())
            .field("len", &self.0.len)
            .finish()
    }
}
