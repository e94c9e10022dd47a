//! Buffers that are bound to one stream for a while, so that launches need not order them.

use super::{device_slice, narrow};
use crate::{
    DeviceAddr, Error,
    gpu::{
        cudarc::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop},
        same_device,
    },
};
use std::{marker::PhantomData, ops::RangeBounds, sync::Arc};

/// Lends buffers to `stream` while `work` runs, and returns what that returns.
///
/// Once a context has a second stream, cudarc orders each buffer of each launch with events. Here
/// the stream waits for the buffers once, and their events are recorded once at the end, also on a
/// panic. Launches in between cost what the driver costs, and can be captured in a graph.
///
/// ```ignore
/// lend(&stream, (&x, &mut y), |(x, mut y)| {
///     (0..1000).try_for_each(|_| unsafe { saxpy(&stream, launch, 2.0, &x, &mut y, n) })
/// })??;
/// ```
pub fn lend<Buffers: Lend<Elements>, Elements, R>(
    stream: &Arc<CudaStream>,
    buffers: Buffers,
    work: impl for<'scope> FnOnce(Buffers::Lent<'scope>) -> R,
) -> Result<R, Error> {
    let mut buffers = buffers;
    let mut loan = Loan {
        stream,
        guards: Vec::new(),
    };
    let lent = buffers.lend(&mut loan)?;
    stream.context().check_err()?;
    let result = work(lent);
    drop(loan);
    stream.context().check_err()?;
    Ok(result)
}

/// Holds the guards where no user code can forget them.
pub struct Loan<'a> {
    stream: &'a Arc<CudaStream>,
    guards: Vec<SyncOnDrop<'a>>,
}

impl<'a> Loan<'a> {
    fn admit(&self, home: &CudaStream) -> Result<(), Error> {
        let argument = self.guards.len() + 1;
        same_device(home, self.stream).map_err(|[buffer, stream]| Error::WrongDevice {
            argument,
            buffer,
            stream,
        })
    }

    fn keep<T>(&mut self, len: usize, (address, guard): (u64, SyncOnDrop<'a>)) -> Lent<'a, T> {
        self.guards.push(guard);
        Lent {
            addr: DeviceAddr::new(address),
            len,
            stream: self.stream,
            one_thread: PhantomData,
        }
    }
}

/// What can be [lent](lend): `&buffer`, `&mut buffer`, or a tuple of those. The trait is sealed.
///
/// `Elements` only guides type inference.
pub trait Lend<Elements> {
    /// What the closure gets: [`Lent`] for `&`, and [`LentMut`] for `&mut`.
    type Lent<'scope>;

    #[doc(hidden)]
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error>;

    /// Keeps rustc from asking for `Self: 'scope`, which would allow only `'static` buffers.
    #[doc(hidden)]
    fn any_scope<'scope>(_: Self::Lent<'scope>) {}
}

impl<B: DevicePtr<T> + ?Sized, T: 'static> Lend<T> for &B {
    type Lent<'scope> = Lent<'scope, T>;

    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Lent<'a, T>, Error> {
        loan.admit(self.stream())?;
        Ok(loan.keep(self.len(), self.device_ptr(loan.stream)))
    }
}

impl<B: DevicePtrMut<T> + ?Sized, T: 'static> Lend<T> for &mut B {
    type Lent<'scope> = LentMut<'scope, T>;

    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<LentMut<'a, T>, Error> {
        loan.admit(self.stream())?;
        Ok(LentMut(
            loan.keep(self.len(), self.device_ptr_mut(loan.stream)),
        ))
    }
}

macro_rules! tuple {
    ($($buffer:ident $element:ident $index:tt)*) => {
        impl<$($buffer: Lend<$element>, $element),*> Lend<($($element,)*)> for ($($buffer,)*) {
            type Lent<'scope> = ($($buffer::Lent<'scope>,)*);

            fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error> {
                Ok(($(self.$index.lend(loan)?,)*))
            }
        }
    };
}

tuple!(A TA 0);
tuple!(A TA 0 B TB 1);
tuple!(A TA 0 B TB 1 C TC 2);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6 H TH 7);

/// A buffer that is [lent](lend) for reading.
///
/// On another stream it stays ordered, but slowly: the call then waits for that stream to finish.
#[derive(Debug)]
pub struct Lent<'scope, T> {
    addr: DeviceAddr<T>,
    len: usize,
    stream: &'scope Arc<CudaStream>,
    /// The per-thread stream is another stream on another thread.
    one_thread: PhantomData<*const ()>,
}

/// A buffer that is [lent](lend) for writing.
#[derive(Debug)]
pub struct LentMut<'scope, T>(Lent<'scope, T>);

impl<'scope, T> Lent<'scope, T> {
    /// Its address, for a pointer inside a struct.
    pub fn addr(&self) -> DeviceAddr<T> {
        self.addr
    }

    /// A part of it, or nothing if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Option<Lent<'scope, T>> {
        let (offset, len) = narrow::<T>(range, self.len)?;
        Some(Lent {
            addr: DeviceAddr::new(self.addr.get() + offset),
            len,
            ..*self
        })
    }
}

impl<T> LentMut<'_, T> {
    /// Its address, for a pointer inside a struct.
    pub fn addr(&self) -> DeviceAddr<T> {
        self.0.addr
    }

    /// A part of it to read, or nothing if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Option<Lent<'_, T>> {
        self.0.slice(range)
    }

    /// A part of it to write, or nothing if the range is out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Option<LentMut<'_, T>> {
        self.0.slice(range).map(LentMut)
    }
}

device_slice!(Lent, |this| this.len, this.stream);
device_slice!(LentMut, |this| this.0.len, this.0.stream);

impl<T> DevicePtr<T> for Lent<'_, T> {
    #[inline]
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        let at_home = std::ptr::eq(stream, &**self.stream);
        (
            self.addr.get(),
            if at_home {
                SyncOnDrop::Record(None)
            } else {
                borrow(self.stream, stream)
            },
        )
    }
}

/// Orders the use of a lent buffer on what may be another stream.
#[cold]
fn borrow<'a>(lender: &CudaStream, stream: &'a CudaStream) -> SyncOnDrop<'a> {
    if stream == lender {
        return SyncOnDrop::Record(None);
    }
    // A guard can only record an event or wait, so waiting is what holds the lender's stream back.
    stream.context().record_err(stream.join(lender));
    SyncOnDrop::sync_stream(stream)
}

impl<T> DevicePtr<T> for LentMut<'_, T> {
    #[inline]
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        self.0.device_ptr(stream)
    }
}

impl<T> DevicePtrMut<T> for LentMut<'_, T> {
    #[inline]
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        self.0.device_ptr(stream)
    }
}
