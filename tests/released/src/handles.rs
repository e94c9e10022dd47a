//! Devices, launches, and the handles of kernels, variables and modules.

use crate::{declared::AddFamily, shared::Auto};
use ptx_runtime::cudarc::driver::{CudaContext, LaunchConfig, sys::CUfunction};
use ptx_runtime::{
    AnyBits, Arch, Attributes, Code, Cpu, Device, DeviceAddr, DeviceType, Dim, Embedded, Error,
    Family, Has, Holder, Kernel, KernelSet, Launch, Module, ParseArchError, Queue, Signature,
    SignatureFor, Suffix, Target, Variable, Version, context,
};
use std::{
    fmt::{Debug, Display},
    hash::Hash,
    sync::Arc,
};

targets!();

fn versions() {
    implements!(Version: Auto + Copy + Debug + Default + Display + Ord + Hash);
    const VERSION: Version = Version::new(13u32, 0u32);
    const _: (u32, u32) = (VERSION.major(), VERSION.minor());
}

fn devices() {
    let _: fn(usize) -> Result<Arc<CudaContext>, Error> = context;

    implements!(Device: Auto + Debug + Display);
    let _: fn(&CudaContext) -> Result<&'static Device, Error> = Device::of;
    let _: fn(&Device) -> usize = Device::ordinal;
    let _: fn(&Device) -> &str = Device::name;
    let _: fn(&Device) -> Arch = Device::arch;
    let _: fn(&Device) -> Version = Device::driver_version;

    implements!(Cpu: Send + Sync + Unpin + Clone + Debug + Default + Queue);
    let _: fn() -> Cpu = Cpu::new;
    let _: fn(usize) -> Result<Cpu, Error> = Cpu::with_threads;
}

fn launches<Grid: Into<Dim>, Block: Into<Dim>>() {
    implements!(Dim: Auto + Copy + Debug + Eq + Hash);
    implements!(u32, (u32, u32), (u32, u32, u32), [u32; 2], [u32; 3]: Into<Dim>);
    implements!(Launch: Auto + Copy + Debug + Eq + From<LaunchConfig>);

    let _: fn(Grid, Block) -> Launch = Launch::new;
    let _: fn(Launch, Block) -> Launch = Launch::block;
    let _: fn(Launch, Grid) -> Launch = Launch::cluster;
    const _: Launch = Launch::for_len(1usize).shared_memory(1usize);
    const _: Launch = Launch::for_2d(1usize, 2usize).cooperative();
    const _: Launch = Launch::for_3d(1usize, 2usize, 3usize).programmatic_dependent();

    // Bare literals are inferred as `u32` only while no other integer converts to a `Dim`.
    let _ = Launch::new(1, (2, 3))
        .block([1, 2])
        .cluster((1, 2, 3))
        .block([1, 2, 3]);
}

fn kernels<S, H: Holder>() {
    let _: fn(&Kernel<S>) -> &'static Module = Kernel::<S, Embedded>::module;
    let _: fn(&Kernel<S, H>) -> &str = Kernel::name;
    let _: fn(&Kernel<S, H>) -> Vec<Target> = Kernel::targets;
    let _: fn(&Kernel<S, H>, &CudaContext) -> Result<Option<Target>, Error> = Kernel::target_on;
    let _: fn(&Kernel<S, H>, &CudaContext) -> bool = Kernel::runs_on;
    let _: fn(&Kernel<S, H>, &CudaContext) -> Result<(), Error> = Kernel::preload;
    let _: fn(&Kernel<S, H>, &CudaContext) -> Result<Attributes, Error> = Kernel::attributes;
    let _: fn(&Kernel<S, H>, &CudaContext, u32, usize) -> Result<u32, Error> = Kernel::occupancy;
    let _: fn(&Kernel<S, H>, &CudaContext) -> Result<CUfunction, Error> = Kernel::cu_function;

    implements!(Embedded: Auto + Copy + Debug + Holder);
    implements!(Kernel<S>, KernelSet<S>: Auto + Copy + Debug);
    implements!(Kernel<S, H>: Debug);
}

fn clones<S, H: Clone>() {
    implements!(Kernel<S, H>: Clone);
}

unsafe fn launch<'a, S: Signature + 'a, H: Holder, Q: Queue>(
    kernel: &Kernel<S, H>,
    queue: &'a Q,
    launch: impl Into<Launch>,
    arguments: S::Arguments<'a, Q>,
) -> Result<(), Error> {
    unsafe { kernel.launch::<Q>(queue, launch, arguments) }
}

fn attributes(attributes: Attributes) -> [u32; 5] {
    implements!(Attributes: Auto + Copy + Debug + Eq);
    [
        attributes.registers,
        attributes.local_memory,
        attributes.static_shared_memory,
        attributes.max_dynamic_shared_memory,
        attributes.max_threads_per_block,
    ]
}

fn any_member<K: 'static>(
    family: Family<AddFamily>,
) -> Result<Kernel<<AddFamily as SignatureFor<K>>::Signature>, Error> {
    implements!(Family<AddFamily>: Auto + Copy + Debug);
    family.of::<K>()
}

const fn known_member<K: 'static>(
    family: Family<AddFamily>,
) -> Kernel<<AddFamily as SignatureFor<K>>::Signature>
where
    AddFamily: Has<K>,
{
    family.member::<K>()
}

struct OwnFamily;

impl SignatureFor<u8> for OwnFamily {
    type Signature = (u8,);
}

fn sets<S>(set: KernelSet<S>) -> impl ExactSizeIterator<Item = &'static str> + use<S> {
    let _: fn(KernelSet<S>, &str) -> Result<Kernel<S>, Error> = KernelSet::by_name;
    set.names()
}

fn variables<T: DeviceType, Bits: AnyBits, Q: Queue>() {
    implements!(Variable<T>: Auto + Copy + Debug);
    let _: fn(&Variable<T>) -> &'static str = Variable::name;
    let _: fn(&Variable<T>, &Q) -> Result<DeviceAddr<T>, Error> = Variable::addr;
    let _: unsafe fn(&Variable<T>, &Q, &T) -> Result<(), Error> = Variable::write;
    let _: unsafe fn(&Variable<Bits>, &Q) -> Result<Bits, Error> = Variable::read;
}

fn modules(module: &Module) -> impl ExactSizeIterator<Item = &'static str> + use<> {
    const _: &'static [&'static Module] = ptx_runtime::modules!();
    implements!(Module: Auto + Debug);
    let _: fn(&Module) -> &'static str = Module::name;
    let _: fn(&Module) -> &'static [Target] = Module::targets;
    let _: fn(&Module) -> &'static [u8] = Module::as_bytes;
    let _: fn(&Module) -> Option<&'static str> = Module::opencl;
    let _: fn(&Module, &CudaContext) -> Result<(), Error> = Module::preload;
    module.kernel_names()
}
