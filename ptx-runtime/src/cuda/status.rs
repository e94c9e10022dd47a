//! The codes that the driver's functions return.

use crate::cudarc_api::DriverError;

/// A `CUresult`. It is no enum, since a driver may return one that cuda.h did not have yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct Status(u32);

impl Status {
    pub(super) const SUCCESS: Self = Self(0);
    pub(super) const INVALID_VALUE: Self = Self(1);
    pub(super) const STUB_LIBRARY: Self = Self(34);
    pub(super) const NO_DEVICE: Self = Self(100);
    pub(super) const INVALID_IMAGE: Self = Self(200);
    pub(super) const NO_BINARY_FOR_GPU: Self = Self(209);
    const ECC_UNCORRECTABLE: Self = Self(214);
    pub(super) const INVALID_PTX: Self = Self(218);
    const NVLINK_UNCORRECTABLE: Self = Self(220);
    pub(super) const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    const CONTAINED: Self = Self(226);
    pub(super) const NOT_FOUND: Self = Self(500);
    const ILLEGAL_ADDRESS: Self = Self(700);
    const LAUNCH_TIMEOUT: Self = Self(702);
    const ASSERT: Self = Self(710);
    const HARDWARE_STACK_ERROR: Self = Self(714);
    const ILLEGAL_INSTRUCTION: Self = Self(715);
    const MISALIGNED_ADDRESS: Self = Self(716);
    const INVALID_ADDRESS_SPACE: Self = Self(717);
    const INVALID_PC: Self = Self(718);
    const LAUNCH_FAILED: Self = Self(719);
    pub(super) const COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
    const TENSOR_MEMORY_LEAK: Self = Self(721);
    pub(super) const NOT_SUPPORTED: Self = Self(801);
    const MPS_CLIENT_TERMINATED: Self = Self(810);
    const STREAM_CAPTURE_UNSUPPORTED: Self = Self(900);
    pub(super) const STREAM_CAPTURE_INVALIDATED: Self = Self(901);
    pub(super) const STREAM_CAPTURE_UNJOINED: Self = Self(904);
    pub(super) const STREAM_CAPTURE_ISOLATION: Self = Self(905);
    const EXTERNAL_DEVICE: Self = Self(911);

    pub(super) fn from_code(code: u32) -> Self {
        Self(code)
    }

    pub(super) fn code(self) -> u32 {
        self.0
    }

    #[inline]
    pub(super) fn check(self) -> Result<(), Self> {
        if self == Self::SUCCESS {
            Ok(())
        } else {
            Err(self)
        }
    }

    /// Whether cudarc may note it when a buffer is used or dropped in a capture that it predates.
    pub(super) fn is_noted_in_captures(self) -> bool {
        matches!(
            self,
            Self::INVALID_VALUE
                | Self::STREAM_CAPTURE_UNSUPPORTED
                | Self::STREAM_CAPTURE_INVALIDATED
                | Self::STREAM_CAPTURE_ISOLATION
        )
    }

    /// Whether earlier work failed in a way after which the process cannot use CUDA any more.
    pub(super) fn is_fault(self) -> bool {
        matches!(
            self,
            Self::ECC_UNCORRECTABLE
                | Self::NVLINK_UNCORRECTABLE
                | Self::CONTAINED
                | Self::ILLEGAL_ADDRESS
                | Self::LAUNCH_TIMEOUT
                | Self::ASSERT
                | Self::HARDWARE_STACK_ERROR
                | Self::ILLEGAL_INSTRUCTION
                | Self::MISALIGNED_ADDRESS
                | Self::INVALID_ADDRESS_SPACE
                | Self::INVALID_PC
                | Self::LAUNCH_FAILED
                | Self::TENSOR_MEMORY_LEAK
                | Self::MPS_CLIENT_TERMINATED
                | Self::EXTERNAL_DEVICE
        )
    }
}

impl From<DriverError> for Status {
    fn from(error: DriverError) -> Self {
        Self(error.0 as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_codes_that_end_all_use_of_cuda_are_faults() {
        let faults: Vec<u32> = (0..1000).filter(|&code| Status(code).is_fault()).collect();
        assert_eq!(
            faults,
            [
                214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911
            ]
        );
    }
}
