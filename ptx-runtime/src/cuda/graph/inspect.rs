//! Looks through a recording for what the driver would let go wrong in silence.

use super::recording::{NAME, Recording};
use crate::{
    cuda::{
        failure::driver_error,
        memory::{MemoryKind, memory_kind},
        status::Status,
        sys::{CopySide, Handle, MemAllocParams, Memcpy3d, memory_type, node_type},
    },
    error::Error,
};
use std::{ffi::c_int, ops::Range, ptr::null_mut};

/// The type of each node. Graphs that differ in it cannot update each other.
#[derive(PartialEq)]
pub(super) struct Shape(Vec<c_int>);

impl Shape {
    /// Whether every graph of this shape is sound, whatever the parameters of its nodes are.
    pub(super) fn is_always_sound(&self) -> bool {
        !self.0.contains(&node_type::MEMCPY) && !self.0.contains(&node_type::MEM_ALLOC)
    }
}

pub(super) fn shape_if_sound(recording: &Recording) -> Result<Shape, Error> {
    let get_type = recording.driver.cuGraphNodeGetType()?;
    let nodes = nodes(recording)?;
    let mut kinds = vec![0; nodes.len()];
    for (&node, kind) in nodes.iter().zip(&mut kinds) {
        // SAFETY: the node is alive, and the call writes one integer.
        unsafe { get_type(node, kind) }
            .check()
            .map_err(unreadable)?;
    }
    let of_kind = |wanted: c_int| {
        let found = nodes
            .iter()
            .zip(&kinds)
            .filter(move |&(_, &kind)| kind == wanted);
        found.map(|(&node, _)| node)
    };

    if of_kind(node_type::MEM_ALLOC).count() > of_kind(node_type::MEM_FREE).count() {
        let reason = "the closure kept a buffer that it allocated, and the next run would take its \
                      memory; allocate it before the run";
        return Err(Error::invalid_use(NAME, reason));
    }
    for copy in of_kind(node_type::MEMCPY) {
        let get_params = recording.driver.cuGraphMemcpyNodeGetParams()?;
        let mut params = Memcpy3d::default();
        // SAFETY: the node is a copy, and the call writes one such struct.
        unsafe { get_params(copy, &mut params) }
            .check()
            .map_err(unreadable)?;
        for side in [&params.source, &params.target] {
            if is_ordinary_host_memory(recording, side, of_kind(node_type::MEM_ALLOC))? {
                let reason = "the closure copies from or to ordinary host memory, which the graph \
                              would touch only after the closure has returned; copy outside the \
                              run, pass the values as arguments, or lend a `Pinned` buffer";
                return Err(Error::invalid_use(NAME, reason));
            }
        }
    }
    Ok(Shape(kinds))
}

fn nodes(recording: &Recording) -> Result<Vec<Handle>, Error> {
    let get_nodes = recording.driver.cuGraphGetNodes()?;
    let mut count = 0;
    // SAFETY: without a list, the call writes only the count.
    unsafe { get_nodes(recording.handle, null_mut(), &mut count) }
        .check()
        .map_err(unreadable)?;
    let mut nodes = vec![null_mut(); count];
    if count > 0 {
        // SAFETY: the list has room for `count` handles.
        unsafe { get_nodes(recording.handle, nodes.as_mut_ptr(), &mut count) }
            .check()
            .map_err(unreadable)?;
    }
    Ok(nodes)
}

fn is_ordinary_host_memory(
    recording: &Recording,
    side: &CopySide,
    allocations: impl Iterator<Item = Handle>,
) -> Result<bool, Error> {
    let address = match side.memory_type {
        memory_type::HOST => side.host as u64,
        memory_type::UNIFIED => side.device,
        _ => return Ok(false),
    };
    if memory_kind(address) != Some(MemoryKind::Unregistered) {
        return Ok(false);
    }
    // The driver need not know the address of a temporary before the graph runs.
    for allocation in allocations {
        if addresses_of(recording, allocation)?.contains(&address) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn addresses_of(recording: &Recording, allocation: Handle) -> Result<Range<u64>, Error> {
    let get_params = recording.driver.cuGraphMemAllocNodeGetParams()?;
    let mut params = MemAllocParams::default();
    // SAFETY: the node is an allocation, and the call writes one such struct.
    unsafe { get_params(allocation, &mut params) }
        .check()
        .map_err(unreadable)?;
    Ok(params.address..params.address + params.size as u64)
}

fn unreadable(status: Status) -> Error {
    driver_error(status, "read a captured graph")
}
