//! The CPU as a queue.

mod abi;
mod barrier;
mod fibers;
mod memory;
mod speed;
mod stack;
mod warp;

pub use abi::CpuTable;

use crate::{
    Error, Launch, Queue,
    geometry::{Bounds, Geometry, volume},
    origin::{Embedded, Origin},
    queue::{Backend, Binding},
    signature::Slots,
};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::{
    error::Error as _,
    ffi::c_void,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

/// Runs kernels on host slices. A launch returns when the kernel is done.
///
/// The build must have `.cpu(true)`. An empty slice is passed as a null pointer.
///
/// ```ignore
/// unsafe { saxpy(&Cpu::new(), Launch::for_len(xs.len()), 2.0, &xs, &mut ys, n)? };
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cpu {
    pool: Option<Arc<ThreadPool>>,
}

impl Cpu {
    /// Spreads blocks over rayon's current pool, which by default has a thread for each core.
    pub fn new() -> Self {
        Self::default()
    }

    /// Spreads blocks over this many threads of its own. With one, blocks run in order.
    pub fn with_threads(count: usize) -> Result<Self, Error> {
        let pool = ThreadPoolBuilder::new().num_threads(count.max(1)).build();
        pool.map(|pool| Self {
            pool: Some(Arc::new(pool)),
        })
        .map_err(|error| {
            Error::invalid_use("Cpu", format!("cannot start {count} threads: {error}"))
        })
    }
}

/// Starts rayon's global pool where a launch needs it, since rayon panics if its own start fails.
fn ensure_current_pool() -> Result<(), Error> {
    static FAILURE: OnceLock<Option<String>> = OnceLock::new();
    if rayon_core::current_thread_index().is_some() {
        return Ok(());
    }
    // An error without a source says that the pool is running already.
    let start = || {
        Some(
            ThreadPoolBuilder::new()
                .build_global()
                .err()?
                .source()?
                .to_string(),
        )
    };
    FAILURE.get_or_init(start).as_ref().map_or(Ok(()), |cause| {
        let reason = format!("cannot start rayon's threads: {cause}; ask for fewer with RAYON_NUM_THREADS or `Cpu::with_threads`");
        Err(Error::invalid_use("Cpu", reason))
    })
}

/// One launch, as its workers share it.
struct Run<'a> {
    name: &'a str,
    entry: abi::Entry,
    arguments: *const *mut c_void,
    geometry: Geometry,
    next_block: AtomicU64,
    failure: OnceLock<Error>,
}

// SAFETY: the arguments are only read, and what the kernel does with them is the caller's promise.
unsafe impl Sync for Run<'_> {}

impl Run<'_> {
    /// # Safety
    ///
    /// As for [`Backend::submit`].
    unsafe fn on_current_pool(&self) {
        let (blocks, workers) = (
            volume(self.geometry.grid),
            rayon_core::current_num_threads() as u64,
        );
        // Several chunks for each worker even out blocks of unequal length.
        let chunk = (blocks / (workers * 16)).clamp(1, 1024);
        rayon_core::scope(|scope| {
            // SAFETY: passed on to the caller; the scope ends before the launch does.
            let work = move || unsafe { self.work(blocks, chunk) };
            (1..workers.min(blocks)).for_each(|_| scope.spawn(move |_| work()));
            work();
        });
    }

    /// # Safety
    ///
    /// As for [`Backend::submit`].
    unsafe fn work(&self, blocks: u64, chunk: u64) {
        let Geometry {
            grid, block: size, ..
        } = self.geometry;
        let (dynamic_shared, yielder) = (memory::dynamic(), std::ptr::null());
        let mut block = abi::Block {
            arguments: self.arguments,
            grid,
            size,
            index: [0; 3],
            dynamic_shared,
            wait: fibers::wait,
            allocate: memory::allocate,
            yielder,
        };
        while self.failure.get().is_none() {
            let first = self.next_block.fetch_add(chunk, Ordering::Relaxed);
            if first >= blocks {
                return;
            }
            // SAFETY: passed on to the caller.
            if let Err(fibers::Failure { thread, reason }) = unsafe {
                fibers::run_blocks(self.entry, &mut block, first..blocks.min(first + chunk))
            } {
                let thread = [
                    thread % size[0],
                    thread / size[0] % size[1],
                    thread / size[0] / size[1],
                ];
                let _ = self.failure.set(Error::KernelFailed {
                    kernel: self.name.into(),
                    block: block.index,
                    thread,
                    reason,
                });
            }
        }
    }
}

/// The table of the module that has this kernel or variable, and its position there.
fn table(origin: Origin<'_>, name: &str) -> Result<(&'static CpuTable, usize), Error> {
    match origin.embedded() {
        Some(Embedded(module, _)) if module.check_only => {
            Err(Error::CheckOnly { name: name.into() })
        }
        place => place
            .and_then(|Embedded(module, index)| Some((module.cpu?, index)))
            .ok_or_else(|| no_code(name)),
    }
}

fn no_code(name: &str) -> Error {
    Error::NoCpuCode { name: name.into() }
}

fn variable(place: Embedded) -> Result<*mut u8, Error> {
    let name = &place.0.variables[place.1].name;
    let (table, index) = table(Origin::Embedded(place), name)?;
    // SAFETY: the table has a pointer for each of the module's variables.
    Some(unsafe { *table.variables.add(index) })
        .filter(|address| !address.is_null())
        .ok_or_else(|| no_code(name))
}

impl Queue for Cpu {
    type In<'a, T: 'a> = [T];
    type Out<'a, T: 'a> = [T];

    fn bind_in<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a [T]) -> Binding<'a, Self> {
        Ok((
            if buffer.is_empty() {
                0
            } else {
                buffer.as_ptr().expose_provenance() as u64
            },
            (),
        ))
    }

    fn bind_out<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a mut [T]) -> Binding<'a, Self> {
        Ok((
            if buffer.is_empty() {
                0
            } else {
                buffer.as_mut_ptr().expose_provenance() as u64
            },
            (),
        ))
    }
}

impl Backend for Cpu {
    type Guard<'a> = ();

    unsafe fn submit(
        &self,
        origin: Origin<'_>,
        launch: &Launch,
        slots: &mut Slots,
    ) -> Result<(), Error> {
        let (name, required_block) = (&*origin.kernel().name, origin.kernel().required_block);
        let (table, index) = table(origin, name)?;
        // SAFETY: the table has an entry for each of the module's kernels.
        let entry = unsafe { *table.kernels.add(index) }.ok_or_else(|| no_code(name))?;
        if launch.cooperative || launch.cluster.is_some() {
            return Err(Error::invalid_use(
                name,
                "the CPU has neither clusters nor cooperative launches",
            ));
        }
        // The limits of a GPU apply, so that a launch which passes here does not fail there.
        let (grid, block) = ([i32::MAX as u32, 65535, 65535], [1024, 1024, 64]);
        let bounds = Bounds {
            grid,
            block,
            threads: origin.kernel().max_threads,
            shared_memory: memory::MAX_DYNAMIC,
            required_block,
            required_cluster: None,
        };
        let Some(geometry) = bounds.fit(launch, name)? else {
            return Ok(());
        };
        let run = Run {
            name,
            entry,
            arguments: slots.as_mut_ptr(),
            geometry,
            next_block: AtomicU64::new(0),
            failure: OnceLock::new(),
        };
        // SAFETY: passed on to the caller. `flush` has no preconditions.
        unsafe {
            match &self.pool {
                _ if volume(geometry.grid) == 1 && memory::is_available() => run.work(1, 1),
                Some(pool) => pool.install(|| run.on_current_pool()),
                None => ensure_current_pool().map(|()| run.on_current_pool())?,
            }
            (table.flush)();
        }
        run.failure.into_inner().map_or(Ok(()), Err)
    }

    fn locate(&self, place: Embedded) -> Result<u64, Error> {
        variable(place).map(|address| address.expose_provenance() as u64)
    }

    unsafe fn write(&self, place: Embedded, from: *const u8, len: usize) -> Result<(), Error> {
        // SAFETY: passed on to the caller.
        variable(place).map(|to| unsafe { to.copy_from(from, len) })
    }

    unsafe fn read(&self, place: Embedded, to: *mut u8, len: usize) -> Result<(), Error> {
        // SAFETY: passed on to the caller.
        variable(place).map(|from| unsafe { to.copy_from(from, len) })
    }
}
