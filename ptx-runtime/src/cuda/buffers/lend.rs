//! Binds buffers to one stream for a while, so that launches need not order them.

use super::{
    lent::{Lent, LentMut},
    ordering::{BufferGuard, check_same_device},
};
use crate::{
    cudarc_api::{CudaStream, DevicePtr, DevicePtrMut},
    error::Error,
};
use std::sync::Arc;

/// Reserves buffers for one stream while `work` runs, so that its launches need no events.
///
/// Once a context has a second stream, cudarc waits for and records events for every buffer of
/// every launch. `lend` makes the stream wait once at the start, and records the events once at the
/// end, even on a panic. Launches in between cost no more than the driver's own call, and a
/// [`Graph`](crate::Graph) can capture them.
///
/// [`Lend`] lists what can be lent. The result of `work` is returned inside `Ok`.
///
/// ```
/// # use ptx_runtime::{Error, Kernel, Launch, cudarc::driver::CudaSlice, lend};
/// fn accumulate(
///     saxpy: Kernel<(f32, &[f32], &mut [f32], usize)>,
///     x: &CudaSlice<f32>,
///     y: &mut CudaSlice<f32>,
/// ) -> Result<(), Error> {
///     let stream = x.stream();
///     let len = x.len().min(y.len());
///     lend(stream, (x, y), |(x, mut y)| {
///         for _ in 0..1000 {
///             // SAFETY: the kernel touches at most `len` elements of each buffer.
///             unsafe { saxpy.launch(stream, Launch::for_len(len), (2.0, &x, &mut y, len))? };
///         }
///         Ok(())
///     })?
/// }
/// ```
///
/// # Errors
///
/// [`Error::WrongDevice`] if a buffer is on another GPU than the stream. [`Error::Driver`] or
/// [`Error::Fault`] if the driver cannot wait for an event or record one.
pub fn lend<Buffers: Lend<Elements>, Elements, R>(
    stream: &Arc<CudaStream>,
    mut buffers: Buffers,
    work: impl for<'scope> FnOnce(Buffers::Lent<'scope>) -> R,
) -> Result<R, Error> {
    let mut loan = Loan {
        stream,
        guards: Vec::new(),
    };
    let lent = buffers.lend(&mut loan)?;
    // cudarc only notes a failed wait or record in the context, so it is asked after each.
    stream.context().check_err()?;
    let result = work(lent);
    drop(loan);
    stream.context().check_err()?;
    Ok(result)
}

/// Holds the buffers' guards, which record their events when they are dropped.
///
/// The closure never gets them, so it cannot leak one and leave a buffer unordered.
pub struct Loan<'a> {
    stream: &'a Arc<CudaStream>,
    guards: Vec<BufferGuard<'a>>,
}

impl Loan<'_> {
    /// Fails if the next buffer, which belongs to `buffer_stream`, is on another device.
    fn check_device(&self, buffer_stream: &CudaStream) -> Result<(), Error> {
        let position = self.guards.len() + 1;
        check_same_device(buffer_stream, self.stream)
            .map_err(|mismatch| mismatch.into_error(position))
    }
}

/// The buffers that [`lend`] accepts. The trait is sealed.
///
/// | Given | The closure gets |
/// |---|---|
/// | `&buffer`, `&mut buffer` | [`Lent`], [`LentMut`] |
/// | `&` or `&mut` of a vector, array, option or tuple of buffers | the same container, with lent buffers in it |
/// | `&` or `&mut` of a slice of buffers | a vector of lent buffers |
/// | `&` or `&mut` of a struct with [`#[derive(Lend)]`](derive@crate::Lend) | the same struct, with lent buffers in it |
/// | a tuple of up to 12, a vector, an array or an option of any of these | the same container, with each item lent |
///
/// `Elements` only guides type inference.
pub trait Lend<Elements> {
    /// What the closure gets.
    type Lent<'scope>;

    /// Makes the loan's stream wait for the buffers, and leaves their guards with the loan.
    #[doc(hidden)]
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error>;

    /// Keeps rustc from asking for `Self: 'scope`, which would allow only `'static` buffers.
    #[doc(hidden)]
    fn any_scope<'scope>(_: Self::Lent<'scope>) {}
}

/// A buffer, or a container of buffers, that can be [lent](lend) through `&`.
///
/// Only [`#[derive(Lend)]`](derive@crate::Lend) may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent",
    note = "lend a buffer, a vector, array, option or tuple of buffers, or a struct with \
            `#[derive(Lend)]`"
)]
pub trait LendRef<Elements> {
    /// The same container, with a [`Lent`] for each buffer.
    type Lent<'scope>;

    #[doc(hidden)]
    fn lend_ref<'a>(&'a self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error>;

    #[doc(hidden)]
    fn any_scope<'scope>(_: Self::Lent<'scope>) {}
}

/// A buffer, or a container of buffers, that can be [lent](lend) through `&mut`.
///
/// Only [`#[derive(Lend)]`](derive@crate::Lend) may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent for writing",
    note = "lend a writable buffer, a vector, array, option or tuple of those, or a struct with \
            `#[derive(Lend)]`"
)]
pub trait LendMut<Elements> {
    /// The same container, with a [`LentMut`] for each buffer.
    type Lent<'scope>;

    #[doc(hidden)]
    fn lend_mut<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error>;

    #[doc(hidden)]
    fn any_scope<'scope>(_: Self::Lent<'scope>) {}
}

impl<B: LendRef<Elements> + ?Sized, Elements> Lend<Elements> for &B {
    type Lent<'scope> = B::Lent<'scope>;

    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error> {
        B::lend_ref(self, loan)
    }
}

impl<B: LendMut<Elements> + ?Sized, Elements> Lend<Elements> for &mut B {
    type Lent<'scope> = B::Lent<'scope>;

    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error> {
        B::lend_mut(self, loan)
    }
}

#[diagnostic::do_not_recommend]
impl<B: DevicePtr<T> + ?Sized, T: 'static> LendRef<T> for B {
    type Lent<'scope> = Lent<'scope, T>;

    fn lend_ref<'a>(&'a self, loan: &mut Loan<'a>) -> Result<Lent<'a, T>, Error> {
        loan.check_device(self.stream())?;
        let lent = Lent::of(self, loan.stream);
        let (address, guard) = BufferGuard::of_any(self.device_ptr(loan.stream));
        loan.guards.push(guard);
        Ok(lent.at(address, lent.len()))
    }
}

#[diagnostic::do_not_recommend]
impl<B: DevicePtrMut<T> + ?Sized, T: 'static> LendMut<T> for B {
    type Lent<'scope> = LentMut<'scope, T>;

    fn lend_mut<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<LentMut<'a, T>, Error> {
        loan.check_device(self.stream())?;
        let lent = Lent::of(self, loan.stream);
        let (address, guard) = BufferGuard::of_any(self.device_ptr_mut(loan.stream));
        loan.guards.push(guard);
        Ok(LentMut(lent.at(address, lent.len())))
    }
}
