//! Reads the nodes of a captured graph.

use super::{
    driver::Driver,
    failure::OrCannot,
    status::Status,
    sys::{
        BatchMemOpParams, Handle, LaunchAttributeValue, MemAllocParams, Memcpy3d, memory_type,
        node_type,
    },
};
use crate::error::Error;
use ptx_manifest::Version;
use std::{ffi::c_int, ops::Range, ptr::null_mut, slice};

const FIRST_DRIVER_WITH_EDGE_DATA: Version = Version::new(12, 3);

/// A `CUgraphNode` of a graph that is alive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node(Handle);

/// The nodes of a graph that is alive.
pub(super) fn nodes_of(graph: Handle) -> Result<Vec<Node>, Error> {
    let get = Driver::get()?.cuGraphGetNodes;
    // SAFETY: the call writes the count, and at most as many handles as that was before.
    list(|nodes, count| unsafe { get(graph, nodes, count) })
}

/// Asks first for the number of nodes, and then for the nodes.
fn list(mut get: impl FnMut(*mut Handle, &mut usize) -> Status) -> Result<Vec<Node>, Error> {
    let mut count = 0;
    check(get(null_mut(), &mut count))?;
    let mut handles = vec![null_mut(); count];
    if count > 0 {
        check(get(handles.as_mut_ptr(), &mut count))?;
    }
    Ok(handles.into_iter().map(Node).collect())
}

impl Node {
    /// One of `node_type`.
    pub(super) fn kind(self) -> Result<c_int, Error> {
        self.get(Driver::get()?.cuGraphNodeGetType, 0)
    }

    /// The addresses that the node allocates, if it is an allocation.
    pub(super) fn allocation(self) -> Result<Option<Range<u64>>, Error> {
        if self.kind()? != node_type::MEM_ALLOC {
            return Ok(None);
        }
        let get = Driver::get()?.cuGraphMemAllocNodeGetParams;
        let params = self.get(get, MemAllocParams::default())?;
        Ok(Some(params.address..params.address + params.size as u64))
    }

    /// The addresses of a copy's two sides, unless they are known to be on a device.
    pub(super) fn copied_addresses(self) -> Result<Vec<u64>, Error> {
        let get = Driver::get()?.cuGraphMemcpyNodeGetParams;
        let params = self.get(get, Memcpy3d::default())?;
        let sides = [params.source, params.target].into_iter();
        let addresses = sides.filter_map(|side| match side.memory_type {
            memory_type::HOST => Some(side.host as u64),
            memory_type::UNIFIED => Some(side.device),
            _ => None,
        });
        Ok(addresses.collect())
    }

    /// The addresses that a batch of memory operations writes or waits on.
    pub(super) fn batch_addresses(self) -> Result<Vec<u64>, Error> {
        let get = Driver::get()?.cuGraphBatchMemOpNodeGetParams;
        let params = self.get(get, BatchMemOpParams::default())?;
        if params.count == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: the node owns an array of this many operations.
        let operations = unsafe { slice::from_raw_parts(params.operations, params.count as usize) };
        Ok(operations.iter().filter_map(|op| op.address()).collect())
    }

    /// The graph inside a node that has one.
    pub(super) fn child(self) -> Result<Handle, Error> {
        self.get(Driver::get()?.cuGraphChildGraphNodeGetGraph, null_mut())
    }

    /// The first three integers of a kernel's launch attribute. They are zero if it is not set.
    pub(super) fn attribute(self, id: u32) -> Result<[u32; 3], Error> {
        let get = Driver::get()?.cuGraphKernelNodeGetAttribute;
        let mut value = LaunchAttributeValue::default();
        // SAFETY: the node is alive, and the call writes at most one such value.
        check(unsafe { get(self.0, id, &mut value) })?;
        let [x, y, z, ..] = value.0;
        Ok([x, y, z])
    }

    /// The nodes that this one waits for, in the order that the driver has them in.
    pub(super) fn dependencies(self) -> Result<Vec<Node>, Error> {
        let driver = Driver::get()?;
        // Only the later form can give an edge that has data, as that of a dependent launch does.
        if driver.version < FIRST_DRIVER_WITH_EDGE_DATA {
            let get = driver.cuGraphNodeGetDependencies;
            // SAFETY: the call writes the count, and at most as many handles as that was before.
            return list(|nodes, count| unsafe { get(self.0, nodes, count) });
        }
        let get = driver.cuGraphNodeGetDependencies_v2;
        list(|nodes, count| {
            let mut edges = vec![0; *count];
            let edges = if nodes.is_null() {
                null_mut()
            } else {
                edges.as_mut_ptr()
            };
            // SAFETY: as above, and there is room for as many edges.
            unsafe { get(self.0, nodes, edges, count) }
        })
    }

    fn get<T>(
        self,
        get: unsafe extern "system" fn(Handle, *mut T) -> Status,
        mut value: T,
    ) -> Result<T, Error> {
        // SAFETY: the node is alive, and each of these calls writes one value.
        check(unsafe { get(self.0, &mut value) })?;
        Ok(value)
    }
}

#[inline]
fn check(status: Status) -> Result<(), Error> {
    status.or_cannot("read a captured graph")
}
