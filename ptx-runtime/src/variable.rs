//! The handle of a `__constant__` or `__device__` variable.

use crate::{AnyBits, DeviceAddr, DeviceType, Error, Queue, module::Entry, origin::Embedded};
use std::{fmt, marker::PhantomData, mem::MaybeUninit};

/// A `__constant__` or `__device__` variable. Each device has its own copy.
pub struct Variable<T> {
    place: Embedded,
    read_only: bool,
    ty: PhantomData<fn(T) -> T>,
}

impl<T: DeviceType> Variable<T> {
    /// # Safety
    ///
    /// The variable at `place` must have the size of `T`.
    #[doc(hidden)]
    pub const unsafe fn __new(place: Embedded, read_only: bool) -> Self {
        Self {
            place,
            read_only,
            ty: PhantomData,
        }
    }

    fn entry(&self) -> &'static Entry {
        &self.place.0.variables[self.place.1]
    }

    /// The C++ name.
    pub fn name(&self) -> &'static str {
        &self.entry().name
    }

    /// Its address on the queue's device.
    pub fn addr(&self, queue: &impl Queue) -> Result<DeviceAddr<T>, Error> {
        queue.locate(self.place).map(DeviceAddr::new)
    }

    /// Sets it, after the work that is already on the queue and before any that follows.
    ///
    /// # Safety
    ///
    /// No kernel on another stream or thread may use the variable meanwhile.
    pub unsafe fn write(&self, queue: &impl Queue, value: &T) -> Result<(), Error> {
        if self.read_only {
            return Err(Error::invalid_use(
                self.name(),
                "it is `const`, so the compiler may have copied its value into the code",
            ));
        }
        // SAFETY: the variable and `value` both have this size, and the caller excludes other users.
        unsafe { queue.write(self.place, (&raw const *value).cast(), size_of::<T>()) }
    }

    /// Gets it, after waiting for the work that is already on the queue.
    ///
    /// # Safety
    ///
    /// No kernel on another stream or thread may write the variable meanwhile.
    pub unsafe fn read(&self, queue: &impl Queue) -> Result<T, Error>
    where
        T: AnyBits,
    {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the variable and `value` both have this size, the copy fills all of it, and
        // `AnyBits` makes whatever it held a `T`.
        unsafe {
            queue
                .read(self.place, value.as_mut_ptr().cast(), size_of::<T>())
                .map(|()| value.assume_init())
        }
    }
}

impl<T> Clone for Variable<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Variable<T> {}

impl<T: DeviceType> fmt::Debug for Variable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Variable").field(&self.name()).finish()
    }
}
