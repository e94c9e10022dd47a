//! Where kernels run.

use super::{origin::Origin, slots::Slots};
use crate::{cuda::DeviceMismatch, error::Error, launch::Launch};

/// Somewhere to run kernels: one of cudarc's streams or its `Arc`, or `Cpu` with the `cpu` feature.
///
/// The queue decides what a buffer is, so host and device memory cannot be mixed up. Code that is
/// generic over it takes `&Q::In<'_, T>` and `&mut Q::Out<'_, T>`:
///
/// ```
/// use ptx_runtime::{Error, Kernel, Launch, Queue};
///
/// unsafe fn clear<Q: Queue>(
///     kernel: Kernel<(&'static mut [f32], u32)>,
///     queue: &Q,
///     values: &mut Q::Out<'_, f32>,
///     len: u32,
/// ) -> Result<(), Error> {
///     // SAFETY: the caller promises that `values` has `len` elements.
///     unsafe { kernel.launch(queue, Launch::for_len(len as usize), (values, len)) }
/// }
/// ```
///
/// The trait is sealed, and work reaches a queue only through a [`Kernel`](crate::Kernel) or a
/// [`Variable`](crate::Variable).
#[diagnostic::on_unimplemented(note = "pass a reference to a cudarc stream, such as `&stream`")]
#[expect(
    private_bounds,
    reason = "users can neither implement nor call a private supertrait"
)]
pub trait Queue: Backend {
    /// A buffer that a kernel reads: any `DevicePtr<T>` for a stream, and `[T]` for the CPU.
    type In<'a, T: 'a>: ?Sized + 'a;
    /// A buffer that a kernel writes: any `DevicePtrMut<T>` for a stream, and `[T]` for the CPU.
    type Out<'a, T: 'a>: ?Sized + 'a;

    /// What keeps a buffer ordered. It is held until the launch has been submitted.
    #[doc(hidden)]
    type Guard<'a>
    where
        Self: 'a;

    /// Takes the address of a buffer that the kernel reads.
    #[doc(hidden)]
    fn bind_in<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a Self::In<'b, T>) -> Binding<'a, Self>;

    /// Takes the address of a buffer that the kernel writes.
    #[doc(hidden)]
    fn bind_out<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a mut Self::Out<'b, T>)
    -> Binding<'a, Self>;
}

/// A buffer as a kernel gets it.
pub struct BoundBuffer<Guard> {
    pub(super) address: u64,
    /// It acts when it is dropped. A null pointer has none.
    pub(super) _guard: Option<Guard>,
}

impl<Guard> BoundBuffer<Guard> {
    pub(super) const NULL: Self = Self {
        address: 0,
        _guard: None,
    };

    #[inline]
    pub(super) fn new(address: u64, guard: Guard) -> Self {
        Self {
            address,
            _guard: Some(guard),
        }
    }
}

pub(super) type Binding<'a, Q> = Result<BoundBuffer<<Q as Queue>::Guard<'a>>, DeviceMismatch>;

/// What handles ask of a queue. These calls trust their sizes and pointers, so they are private.
pub(crate) trait Backend {
    /// Starts a kernel.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`](crate::Kernel::launch), and the slots must match the kernel's
    /// parameters.
    unsafe fn submit(
        &self,
        kernel: Origin<'_>,
        launch: &Launch,
        slots: &mut Slots,
    ) -> Result<(), Error>;

    /// The address of a variable.
    fn locate(&self, variable: Origin<'_>) -> Result<u64, Error>;

    /// Copies host memory to a variable.
    ///
    /// # Safety
    ///
    /// The variable and `from` must have `len` bytes, and nothing else may use the variable.
    unsafe fn write(&self, variable: Origin<'_>, from: *const u8, len: usize) -> Result<(), Error>;

    /// Copies a variable to host memory.
    ///
    /// # Safety
    ///
    /// The variable and `to` must have `len` bytes, and nothing else may write the variable.
    unsafe fn read(&self, variable: Origin<'_>, to: *mut u8, len: usize) -> Result<(), Error>;
}
