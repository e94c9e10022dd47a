//! Two-part version numbers.

use std::fmt;

/// A version of CUDA or of the PTX instruction set, such as 13.0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    major: u32,
    minor: u32,
}

#[cfg(feature = "json")]
crate::json!(struct Version { major, minor });

impl Version {
    /// The version `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// The number before the dot.
    pub const fn major(self) -> u32 {
        self.major
    }

    /// The number after the dot.
    pub const fn minor(self) -> u32 {
        self.minor
    }

    /// Reads the first two numbers of `13.0.88`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('.');
        let major = parts.next()?.parse().ok()?;
        let minor = parts.next()?.parse().ok()?;
        Some(Self::new(major, minor))
    }

    /// Reads the driver's encoding, in which 12.4 is 12040.
    #[doc(hidden)]
    pub const fn from_driver(number: i32) -> Self {
        const PER_MAJOR: u32 = 1000;
        const PER_MINOR: u32 = 10;
        let number = number.unsigned_abs();
        Self::new(number / PER_MAJOR, number % PER_MAJOR / PER_MINOR)
    }

    /// The CUDA that brought a version of PTX: PTX 8.x came with CUDA 12.x, and 9.x with 13.x.
    #[doc(hidden)]
    pub fn cuda_of_ptx(ptx: Self) -> Self {
        const CUDA_MAJOR_AHEAD_BY: u32 = 4;
        // There was no CUDA 12.7, so the late versions of PTX 8 are one further behind.
        let skipped = u32::from(ptx.major == 8 && ptx.minor >= 6);
        let major = ptx.major.saturating_add(CUDA_MAJOR_AHEAD_BY);
        Self::new(major, ptx.minor.saturating_add(skipped))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
