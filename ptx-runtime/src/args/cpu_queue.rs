//! The CPU as a queue.

use super::{
    origin::Origin,
    queue::{Backend, Binding, BoundBuffer, Queue},
    slots::Slots,
};
use crate::{
    cpu::{Cpu, CpuKernel},
    error::Error,
    launch::Launch,
};

impl Queue for Cpu {
    type In<'a, T: 'a> = [T];
    type Out<'a, T: 'a> = [T];
    // A launch ends before it returns, so there is nothing to order.
    type Guard<'a> = ();

    fn bind_in<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a [T]) -> Binding<'a, Self> {
        Ok(bind_slice(buffer.as_ptr(), buffer.len()))
    }

    fn bind_out<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a mut [T]) -> Binding<'a, Self> {
        Ok(bind_slice(buffer.as_mut_ptr(), buffer.len()))
    }
}

fn bind_slice<T>(start: *const T, len: usize) -> BoundBuffer<()> {
    // An empty slice has a dangling pointer, which a kernel's test for null would take for memory.
    if len == 0 {
        return BoundBuffer::NULL;
    }
    BoundBuffer::new(start.expose_provenance() as u64, ())
}

impl Backend for Cpu {
    unsafe fn submit(
        &self,
        kernel: Origin<'_>,
        launch: &Launch,
        slots: &mut Slots,
    ) -> Result<(), Error> {
        let entry = kernel.cuda.entry;
        let kernel = CpuKernel {
            name: &entry.name,
            location: kernel.cpu,
            max_threads: entry.max_threads,
            required_block: entry.required_block,
        };
        // SAFETY: the caller vouches for the launch and the slots.
        unsafe { self.launch(&kernel, launch, slots.as_mut_ptr()) }
    }

    fn locate(&self, variable: Origin<'_>) -> Result<u64, Error> {
        Ok(address_of(variable)?.expose_provenance() as u64)
    }

    unsafe fn write(&self, variable: Origin<'_>, from: *const u8, len: usize) -> Result<(), Error> {
        let to = address_of(variable)?;
        // SAFETY: the caller vouches for both sizes and excludes other users.
        unsafe { to.copy_from(from, len) };
        Ok(())
    }

    unsafe fn read(&self, variable: Origin<'_>, to: *mut u8, len: usize) -> Result<(), Error> {
        let from = address_of(variable)?;
        // SAFETY: the caller vouches for both sizes and excludes writers.
        unsafe { to.copy_from(from, len) };
        Ok(())
    }
}

fn address_of(variable: Origin<'_>) -> Result<*mut u8, Error> {
    // SAFETY: only the handle of a variable asks for an address, and it gives its own location.
    unsafe { variable.cpu.variable(&variable.cuda.entry.name) }
}
