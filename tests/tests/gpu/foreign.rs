//! What the driver says of other people's memory.

use crate::*;
use ptx_runtime::{
    Buffer, BufferMut, DeviceAddr, Error, Foreign, Graph, Queue,
    cudarc::driver::{result, sys},
};
use ptx_tests::kernels::features::{consume, produce};

fn checked(stream: &Arc<CudaStream>, address: u64, len: usize) -> Result<Foreign<'_, i32>, Error> {
    unsafe { Foreign::checked(stream, DeviceAddr::new(address), len) }
}

/// Writes the last element, and has it copied to the first.
fn fill_ends<Q: Queue>(queue: &Q, x: &mut impl BufferMut<Q, i32>) -> Result<Vec<i32>, Error> {
    let (mut front, mut last) = x.split_view_mut(x.len() - 1)?;
    unsafe { produce(queue, one(), 0, 7, last.output())? };
    unsafe { consume(queue, one(), last.view(..)?.input(), front.output())? };
    queue.download(front.view(..1)?.input())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn each_kind_of_memory_is_a_buffer_up_to_its_end() -> Outcome {
    const LEN: usize = 1024;
    let stream = stream();
    let context = stream.context();
    let pooled = stream.zeros::<i32>(LEN)?;
    let _neighbour = stream.zeros::<i32>(LEN)?;
    let managed = unsafe { context.alloc_unified::<i32>(LEN, true)? };
    let pinned = unsafe { context.alloc_pinned::<i32>(LEN)? };
    let plain = unsafe { result::malloc_sync(LEN * size_of::<i32>())? };
    for (kind, address) in [
        ("plain", plain),
        ("pooled", DeviceAddr::of(&pooled, &stream).get()),
        ("managed", DeviceAddr::of(&managed, &stream).get()),
        ("pinned", pinned.as_ptr()? as u64),
    ] {
        println!("{kind}");
        assert_eq!(
            fill_ends(&stream, &mut checked(&stream, address, LEN)?)?,
            [7]
        );
        checked(&stream, address + 4, LEN - 1)?;
        assert_fails(checked(&stream, address + 4, LEN), &["ends 4 bytes after"]);
        assert_fails(
            checked(&stream, address, usize::MAX),
            &["after its allocation"],
        );
        assert_fails(checked(&stream, address + 2, 1), &["not aligned to 4"]);
    }
    unsafe { result::free_sync(plain)? };

    let on_host = [0; LEN];
    for address in [0, on_host.as_ptr() as u64] {
        assert_fails(checked(&stream, address, LEN), &["copy it to the GPU"]);
        assert!(checked(&stream, address, 0)?.is_empty());
    }
    Ok(())
}

/// PyTorch's expandable segments are made this way.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn reserved_addresses_count_only_with_memory_and_access() -> Outcome {
    const PIECE: usize = 2 << 20;
    const LEN: usize = PIECE / size_of::<i32>();
    let stream = stream();
    let mut start = 0;
    // All zeros stand for GPU 0, but for no type of allocation or location.
    let mut properties = std::mem::MaybeUninit::<sys::CUmemAllocationProp>::zeroed();
    let mut access = std::mem::MaybeUninit::<sys::CUmemAccessDesc>::zeroed();
    unsafe {
        let on_device = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        let properties = properties.as_mut_ptr();
        (*properties).type_ = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        (*properties).location.type_ = on_device;
        let access = access.as_mut_ptr();
        (*access).location.type_ = on_device;
        (*access).flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;

        sys::cuMemAddressReserve(&mut start, 6 * PIECE, 0, 0, 0).result()?;
        // The third piece has no memory, and the GPU may not touch the fifth.
        for piece in [0, 1, 3, 4] {
            let address = start + (piece * PIECE) as u64;
            let mut memory = 0;
            sys::cuMemCreate(&mut memory, PIECE, properties, 0).result()?;
            sys::cuMemMap(address, PIECE, 0, memory, 0).result()?;
            if piece != 4 {
                sys::cuMemSetAccess(address, PIECE, access, 1).result()?;
            }
        }
    }
    assert_eq!(
        fill_ends(&stream, &mut checked(&stream, start, 2 * LEN)?)?,
        [7]
    );
    assert_fails(checked(&stream, start, 4 * LEN), &["has a gap"]);
    let fourth = start + 3 * PIECE as u64;
    checked(&stream, fourth, LEN)?;
    assert_fails(
        checked(&stream, fourth, LEN + 1),
        &["out of the reach of GPU 0"],
    );
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_capture_can_check_older_memory_and_its_own() -> Outcome {
    let stream = stream();
    let out = put(&stream, &[0]);
    let older = DeviceAddr::of(&out, &stream).get();
    let work = || unsafe {
        let own = result::malloc_async(stream.cu_stream(), size_of::<i32>())?;
        assert_fails(checked(&stream, own, 1 << 30), &["the memory at"]);
        let mut temporary = checked(&stream, own, 1)?;
        produce(&stream, one(), 0, 7, &mut temporary)?;
        consume(&stream, one(), &temporary, &mut checked(&stream, older, 1)?)?;
        Ok(result::free_async(own, stream.cu_stream())?)
    };
    unsafe { Graph::new(&stream)?.run(work)? };
    assert_eq!(get(&out), [7]);
    Ok(())
}
