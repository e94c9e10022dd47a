//! The handle of one kernel.

use crate::{
    Attributes, Device, Error, Launch, Module, Queue, Signature, Target,
    gpu::{
        self,
        cudarc::{CUfunction, CudaContext},
    },
    origin::{Embedded, Holder},
    signature::{Binder, Slots},
};
use std::{fmt, marker::PhantomData};

/// A kernel, typed by its signature: the tuple of its declared parameter types.
///
/// [`kernel!`](crate::kernel) makes one for each declaration, named in capitals.
///
/// ```ignore
/// const DOUBLE: Kernel<(f32, &[f32], &mut [f32], u32)> = SAXPY;
/// unsafe { DOUBLE.launch(&stream, Launch::for_len(3), (2.0, &x, &mut y, 3))? };
/// ```
pub struct Kernel<S, H = Embedded> {
    holder: H,
    signature: PhantomData<fn() -> S>,
}

impl<S> Kernel<S> {
    /// # Safety
    ///
    /// `S` must be the signature of the kernel at `place`.
    #[doc(hidden)]
    pub const unsafe fn __new(place: Embedded) -> Self {
        Self {
            holder: place,
            signature: PhantomData,
        }
    }

    /// The module that holds it.
    pub fn module(&self) -> &'static Module {
        self.holder.0
    }
}

impl<S, H: Holder> Kernel<S, H> {
    /// # Safety
    ///
    /// `S` must have the sizes of the kernel's parameters.
    #[cfg(feature = "dynamic")]
    pub(crate) unsafe fn new(holder: H) -> Self {
        Self {
            holder,
            signature: PhantomData,
        }
    }

    fn load(&self, context: &CudaContext) -> Result<(&gpu::Loaded, *mut std::ffi::c_void), Error> {
        let origin = self.holder.origin();
        gpu::preload(origin.source(), origin.kernel(), context)
    }

    /// Launches the kernel with a tuple of arguments, and loads it first if need be.
    ///
    /// # Safety
    ///
    /// The types are checked, but not what the kernel does. With these arguments and this many
    /// threads it must stay inside its buffers and be free of data races, and whatever a
    /// [`DeviceAddr`](crate::DeviceAddr) points to must stay valid until it ends. In a captured
    /// graph that holds for every replay, and a run-time kernel's handle must outlive the graph. See
    /// [`cuLaunchKernel`](https://docs.nvidia.com/cuda/cuda-driver-api/group__CUDA__EXEC.html).
    #[inline]
    pub unsafe fn launch<'a, Q: Queue>(
        &self,
        queue: &'a Q,
        launch: impl Into<Launch>,
        arguments: S::Arguments<'a, Q>,
    ) -> Result<(), Error>
    where
        S: Signature + 'a,
    {
        let mut binder = Binder::new(queue);
        let bound = S::bind(arguments, &mut binder);
        binder.finish()?;
        let mut slots = Slots::new();
        S::point(&bound, &mut slots);
        // SAFETY: the slots point into `bound`, which matches the kernel's parameters by `__new`'s
        // contract. The caller vouches for the rest.
        unsafe { queue.submit(self.holder.origin(), &launch.into(), &mut slots) }
    }

    /// The C++ name.
    pub fn name(&self) -> &str {
        &self.holder.origin().kernel().name
    }

    /// The images that have it.
    pub fn targets(&self) -> Vec<Target> {
        self.holder
            .origin()
            .source()
            .targets_with(self.holder.origin().kernel())
    }

    /// The image that this context's card gets, which tells machine code from PTX. Nothing is loaded.
    pub fn target_on(&self, context: &CudaContext) -> Result<Option<Target>, Error> {
        let best = Target::best_for(
            self.holder.origin().source().targets(),
            Device::of(context)?.arch(),
        );
        Ok(best.filter(|best| self.targets().contains(best)))
    }

    /// Whether it can be launched in this context. The driver decides, so this loads the kernel.
    pub fn runs_on(&self, context: &CudaContext) -> bool {
        self.preload(context).is_ok()
    }

    /// Loads it now, so that its first launch neither waits nor synchronises the context.
    pub fn preload(&self, context: &CudaContext) -> Result<(), Error> {
        self.cu_function(context).map(drop)
    }

    /// Its registers, memory and limits on this context's card.
    pub fn attributes(&self, context: &CudaContext) -> Result<Attributes, Error> {
        self.load(context).map(|(loaded, _)| loaded.attributes)
    }

    /// How many blocks of this size fit on one multiprocessor at once.
    pub fn occupancy(
        &self,
        context: &CudaContext,
        threads_per_block: u32,
        shared_memory: usize,
    ) -> Result<u32, Error> {
        let (loaded, function) = self.load(context)?;
        loaded.occupancy(self.name(), function, threads_per_block, shared_memory)
    }

    /// The driver's handle for it, which is valid for as long as this context is.
    pub fn cu_function(&self, context: &CudaContext) -> Result<CUfunction, Error> {
        self.load(context).map(|(_, function)| function.cast())
    }
}

impl<S, H: Clone> Clone for Kernel<S, H> {
    fn clone(&self) -> Self {
        Self {
            holder: self.holder.clone(),
            signature: PhantomData,
        }
    }
}

impl<S> Copy for Kernel<S> {}

impl<S, H: Holder> fmt::Debug for Kernel<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
