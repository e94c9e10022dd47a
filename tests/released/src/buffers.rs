//! Queues, and what they take as buffers.

use crate::{
    declared::{SAXPY, saxpy},
    shared::Auto,
};
use ptx_runtime::cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
    LaunchConfig,
};
use ptx_runtime::{
    Aliased, Cpu, DeviceAddr, Error, Foreign, Launch, Lend, Lent, LentMut, Queue, Signature, lend,
};
use std::{
    fmt::Debug,
    ops::RangeBounds,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

const LAUNCH: Launch = Launch::for_len(1);

fn queues<'a, T: 'a>(
    read: &'a <CudaStream as Queue>::In<'a, T>,
    written: &'a mut <Arc<CudaStream> as Queue>::Out<'a, T>,
    host_read: &'a <Cpu as Queue>::In<'a, T>,
    host_written: &'a mut <Cpu as Queue>::Out<'a, T>,
) {
    implements!(CudaStream, Arc<CudaStream>, &Arc<CudaStream>, Cpu: Queue);
    let _: &(dyn DevicePtr<T> + 'a) = read;
    let _: &mut (dyn DevicePtrMut<T> + 'a) = written;
    let _: &[T] = host_read;
    let _: &mut [T] = host_written;
}

unsafe fn on_any_queue<Q: Queue>(
    queue: &Q,
    x: &Q::In<'_, f32>,
    y: &mut Q::Out<'_, f32>,
) -> Result<(), Error> {
    unsafe {
        SAXPY.launch(queue, LAUNCH, (2.0, x, y, 1))?;
        saxpy(queue, LAUNCH, 2.0, x, y, 1)
    }
}

unsafe fn on_a_stream(
    stream: &Arc<CudaStream>,
    mut slice: CudaSlice<f32>,
    view: CudaView<'_, f32>,
    mut view_mut: CudaViewMut<'_, f32>,
) -> Result<(), Error> {
    unsafe {
        saxpy(stream, LAUNCH, 2.0, &view, &mut slice, 1)?;
        saxpy(
            &stream,
            LaunchConfig::for_num_elems(1),
            2.0,
            &slice,
            &mut view_mut,
            1,
        )?;
        saxpy(&**stream, LAUNCH, 2.0, &slice, &mut Aliased::new(&slice), 1)?;
        SAXPY.launch(stream, LAUNCH, (2.0, &view_mut, &mut slice, 1))?;
        lend(stream, (&view, &mut slice), |(x, mut y)| {
            saxpy(stream, LAUNCH, 2.0, &x, &mut y, 1)
        })?
    }
}

unsafe fn on_the_cpu(x: Vec<f32>, mut y: [f32; 4]) -> Result<(), Error> {
    unsafe { saxpy(&Cpu::new(), LAUNCH, 2.0, &x, &mut y, 1) }
}

fn signatures<T>() {
    implements!((), (u8,), f32, &[T], &mut [T], Option<&[T]>, Option<&mut [T]>: Signature);
    implements!((u8, (&[T], u8)): Signature);
}

fn adapters<'a, T: 'a, Range: RangeBounds<usize>>() {
    let _: unsafe fn(&'a CudaSlice<T>) -> Aliased<'a, T> = Aliased::new;
    let _: fn(Aliased<'a, T>, Range) -> Option<Aliased<'a, T>> = Aliased::slice;
    implements!(with T; Aliased<'a, T>: DeviceSlice<T> + DevicePtrMut<T>);
    implements!(Aliased<'a, f32>, Foreign<'a, f32>: Auto);

    let _: unsafe fn(&'a Arc<CudaStream>, DeviceAddr<T>, usize) -> Foreign<'a, T> = Foreign::new;
    implements!(with T; Foreign<'a, T>: DeviceSlice<T> + DevicePtr<T> + DevicePtrMut<T>);
    implements!(Foreign<'a, f32>: Debug);
}

fn lent<'scope, 'a, T, Range: RangeBounds<usize>>() {
    let _: fn(&Lent<'scope, T>) -> DeviceAddr<T> = Lent::addr;
    let _: fn(&Lent<'scope, T>, Range) -> Option<Lent<'scope, T>> = Lent::slice;
    let _: fn(&LentMut<'scope, T>) -> DeviceAddr<T> = LentMut::addr;
    let _: for<'b> fn(&'b LentMut<'scope, T>, Range) -> Option<Lent<'b, T>> = LentMut::slice;
    let _: for<'b> fn(&'b mut LentMut<'scope, T>, Range) -> Option<LentMut<'b, T>> =
        LentMut::slice_mut;
    implements!(with T; Lent<'scope, T>, LentMut<'scope, T>: DeviceSlice<T> + DevicePtr<T>);
    implements!(with T; LentMut<'scope, T>: DevicePtrMut<T>);
    implements!(Lent<'scope, f32>, LentMut<'scope, f32>: Debug + Unpin);
    implements!(Lent<'scope, f32>, LentMut<'scope, f32>: UnwindSafe + RefUnwindSafe);
}

fn lend_anything<Buffers: Lend<Elements>, Elements, R>(
    stream: &Arc<CudaStream>,
    buffers: Buffers,
    work: impl for<'scope> FnOnce(Buffers::Lent<'scope>) -> R,
) -> Result<R, Error> {
    lend::<Buffers, Elements, R>(stream, buffers, work)
}

fn lend_each_shape(
    stream: &Arc<CudaStream>,
    x: &dyn DevicePtr<u8>,
    y: &mut dyn DevicePtrMut<f32>,
) -> Result<(), Error> {
    lend(stream, x, |_: Lent<'_, u8>| ())?;
    lend(stream, &mut *y, |_: LentMut<'_, f32>| ())?;
    lend(stream, (x,), |(_,)| ())?;
    lend(stream, (x, (x, y)), |(_, (_, _))| ())?;
    lend(stream, (x, x, x), |(_, _, _)| ())?;
    lend(stream, (x, x, x, x), |(_, _, _, _)| ())?;
    lend(stream, (x, x, x, x, x), |(_, _, _, _, _)| ())?;
    lend(stream, (x, x, x, x, x, x), |(_, _, _, _, _, _)| ())?;
    lend(stream, (x, x, x, x, x, x, x), |(_, _, _, _, _, _, _)| ())?;
    lend(
        stream,
        (x, x, x, x, x, x, x, x),
        |(_, _, _, _, _, _, _, _)| (),
    )
}
