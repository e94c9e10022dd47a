//! Where kernels run.

use crate::{
    Error, Launch,
    origin::{Embedded, Origin},
    signature::Slots,
};

/// Somewhere to run kernels: one of cudarc's streams or its `Arc`, or `Cpu` with the `cpu` feature.
///
/// The queue decides what a buffer is, so host and device memory cannot be mixed up. Code that is
/// generic over it takes `&Q::In<'_, T>` and `&mut Q::Out<'_, T>`. The trait is sealed.
#[diagnostic::on_unimplemented(note = "pass a reference to a cudarc stream, such as `&stream`")]
pub trait Queue: Backend {
    /// A buffer that a kernel reads: any `DevicePtr<T>` for a stream, and `[T]` for the CPU.
    type In<'a, T: 'a>: ?Sized + 'a;
    /// A buffer that a kernel writes: any `DevicePtrMut<T>` for a stream, and `[T]` for the CPU.
    type Out<'a, T: 'a>: ?Sized + 'a;

    #[doc(hidden)]
    fn bind_in<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a Self::In<'b, T>) -> Binding<'a, Self>;

    #[doc(hidden)]
    fn bind_out<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a mut Self::Out<'b, T>)
    -> Binding<'a, Self>;
}

/// A buffer's address and what keeps it ordered, or the ordinals of its device and of the queue's.
pub(crate) type Binding<'a, Q> = Result<(u64, <Q as Backend>::Guard<'a>), [usize; 2]>;

/// The part of a queue that users neither see nor can implement.
pub trait Backend {
    /// Held until the launch has been submitted.
    type Guard<'a>
    where
        Self: 'a;

    /// # Safety
    ///
    /// As for [`Kernel::launch`](crate::Kernel::launch); the slots must match the entry's parameters.
    unsafe fn submit(
        &self,
        origin: Origin<'_>,
        launch: &Launch,
        slots: &mut Slots,
    ) -> Result<(), Error>;

    /// The address of a variable.
    fn locate(&self, variable: Embedded) -> Result<u64, Error>;

    /// # Safety
    ///
    /// The variable and `from` must have `len` bytes, and nothing else may use the variable.
    unsafe fn write(&self, variable: Embedded, from: *const u8, len: usize) -> Result<(), Error>;

    /// # Safety
    ///
    /// The variable and `to` must have `len` bytes, and nothing else may write the variable.
    unsafe fn read(&self, variable: Embedded, to: *mut u8, len: usize) -> Result<(), Error>;
}
