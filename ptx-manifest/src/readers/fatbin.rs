//! The container that holds a module's images.

use super::{Bytes, Contents, arch_from_number, cubin, ptx};
use crate::{Code, Suffix, Target, Version};
use std::borrow::Cow;

/// The first bytes of every fatbin.
pub const MAGIC: [u8; 6] = [0x50, 0xed, 0x55, 0xba, 1, 0];

const KIND_PTX: u64 = 1;
const KIND_CUBIN: u64 = 2;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SPECIFIC: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

/// The most that one image may unpack to.
const MAX_UNPACKED: u64 = 1 << 30;

/// A fatbin whose images all lie inside its bytes.
#[derive(Clone, Debug)]
pub struct Fatbin<'a> {
    /// How many bytes it takes.
    pub len: usize,
    /// Its machine code and PTX; other kinds are left out.
    pub images: Vec<Packed<'a>>,
}

/// One image of a fatbin.
#[derive(Clone, Debug)]
pub struct Packed<'a> {
    /// What it is compiled for.
    pub target: Target,
    /// The instruction set version, for PTX.
    pub ptx_version: Option<Version>,
    /// The bytes as they are stored.
    pub stored: &'a [u8],
    flags: u64,
    unpacked_len: u64,
}

/// Reads the fatbin at the start of `bytes`.
pub fn read(bytes: &[u8]) -> Result<Fatbin<'_>, String> {
    if !bytes.starts_with(&MAGIC) {
        return Err("it does not start like a fatbin".into());
    }
    let header_len = Bytes(bytes).number(6, 2)?.max(16);
    let body = Bytes(bytes).slice(header_len, Bytes(bytes).number(8, 8)?)?;
    let (mut images, mut at) = (Vec::new(), 0);
    while at < body.len() {
        let header = body.slice(at, body.number(at + 4, 4)?)?;
        let payload = body.slice(at + header.len(), header.number(8, 8)?)?;
        images.extend(read_image(header, payload)?);
        at += header.len() + payload.len();
    }
    Ok(Fatbin {
        len: (header_len + body.len()) as usize,
        images,
    })
}

fn read_image<'a>(header: Bytes<'_>, payload: Bytes<'a>) -> Result<Option<Packed<'a>>, String> {
    let code = match header.number(0, 2)? {
        KIND_PTX => Code::Ptx,
        KIND_CUBIN => Code::Machine,
        _ => return Ok(None),
    };
    let flags = header.number(40, 8)?;
    let suffix = match flags {
        _ if flags & FLAG_SPECIFIC != 0 => Suffix::Specific,
        _ if flags & FLAG_FAMILY != 0 => Suffix::Family,
        _ => Suffix::Plain,
    };
    let version = Version::new(header.number(26, 2)? as u32, header.number(24, 2)? as u32);
    let compressed = flags & (FLAG_LZ4 | FLAG_ZSTD) != 0;
    Ok(Some(Packed {
        target: Target::new(arch_from_number(header.number(28, 4)?, suffix)?, code),
        ptx_version: (code == Code::Ptx).then_some(version),
        stored: if compressed {
            payload.slice(0, header.number(16, 4)?)?.0
        } else {
            payload.0
        },
        flags,
        unpacked_len: if compressed {
            header.number(56, 8)?
        } else {
            payload.len()
        },
    }))
}

impl Fatbin<'_> {
    /// What the images are compiled for, in order and each once.
    pub fn targets(&self) -> Vec<Target> {
        let targets: std::collections::BTreeSet<_> =
            self.images.iter().map(|image| image.target).collect();
        targets.into_iter().collect()
    }

    /// The newest instruction set version of its PTX.
    pub fn ptx_version(&self) -> Option<Version> {
        self.images
            .iter()
            .filter_map(|image| image.ptx_version)
            .max()
    }

    /// The oldest CUDA version whose driver can unpack it.
    pub fn min_driver(&self) -> Version {
        let zstd = self.images.iter().any(|image| image.flags & FLAG_ZSTD != 0);
        Version::new(12, if zstd { 4 } else { 0 })
    }
}

impl Packed<'_> {
    /// Whether the stored bytes are compressed.
    pub fn is_compressed(&self) -> bool {
        self.flags & (FLAG_LZ4 | FLAG_ZSTD) != 0
    }

    /// The cubin or the PTX text; nothing if that takes the `decompress` feature.
    pub fn unpack(&self) -> Result<Option<Cow<'_, [u8]>>, String> {
        if self.unpacked_len > MAX_UNPACKED {
            return Err(format!(
                "an image unpacks to more than {MAX_UNPACKED} bytes"
            ));
        }
        if !self.is_compressed() {
            return Ok(Some(self.stored.into()));
        }
        #[cfg(feature = "decompress")]
        return self
            .decompress()
            .map(|bytes| Some(bytes.into()))
            .ok_or_else(|| "an image is damaged".into());
        #[cfg(not(feature = "decompress"))]
        Ok(None)
    }

    /// The kernels and variables; nothing if that takes the `decompress` feature.
    pub fn contents(&self) -> Result<Option<Contents>, String> {
        let Some(bytes) = self.unpack()? else {
            return Ok(None);
        };
        let contents = match self.target.code() {
            Code::Machine => cubin::read(&bytes)?,
            Code::Ptx => ptx::read(bytes.split(|&byte| byte == 0).next().unwrap_or_default())?,
        };
        Ok(Some(Contents {
            target: self.target,
            ..contents
        }))
    }

    #[cfg(feature = "decompress")]
    fn decompress(&self) -> Option<Vec<u8>> {
        use std::io::Read;
        if self.flags & FLAG_LZ4 != 0 {
            // No LZ4 block grows more than 255 times, so a larger claim needs no memory.
            let len = (self.unpacked_len as usize).min(self.stored.len().saturating_mul(255));
            return lz4_flex::block::decompress(self.stored, len).ok();
        }
        let mut bytes = Vec::new();
        let decoder = ruzstd::decoding::StreamingDecoder::new(self.stored).ok()?;
        decoder
            .take(self.unpacked_len)
            .read_to_end(&mut bytes)
            .ok()?;
        Some(bytes)
    }
}
