//! The exported entry points and the table that the runtime reads.

use crate::cuda::signatures::source_address;
use ptx_manifest::{Arch, Interface, Item};
use std::{collections::HashSet, fmt::Write};

/// One kernel of a [`CpuObject`](crate::CpuObject).
#[derive(Clone, Debug)]
pub struct CpuKernel {
    name: String,
    symbol: String,
    parameter_bytes: u64,
    static_shared_bytes: Option<u64>,
}

impl CpuKernel {
    pub(super) fn new(kernel: &ptx_manifest::Kernel, table: &str) -> Self {
        let after = |end: u64, param: &ptx_manifest::Value| {
            end.next_multiple_of(param.align.unwrap_or(1).max(1)) + param.size
        };
        Self {
            name: kernel.item.name.clone(),
            symbol: format!("{table}_{}", kernel.item.symbol),
            parameter_bytes: kernel.params.iter().fold(0, after),
            static_shared_bytes: kernel.resources.last().map(|used| used.shared),
        }
    }

    /// The C++ name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The symbol of its entry point.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The bytes of its parameters, with padding.
    pub fn parameter_bytes(&self) -> u64 {
        self.parameter_bytes
    }

    /// The bytes of its static shared memory. Only ptxas tells them, so a build for PTX alone has none.
    pub fn static_shared_bytes(&self) -> Option<u64> {
        self.static_shared_bytes
    }
}

/// The C++ that follows the user's, and for each kernel 1 if it is exported.
pub(super) fn generate(
    interface: &Interface,
    arch: Arch,
    defined: &HashSet<String>,
    table: &str,
) -> (String, Vec<u8>) {
    let is_here = |item: &Item| {
        let name = item
            .name
            .split('<')
            .next()
            .and_then(|name| name.rsplit("::").next());
        item.archs.contains(&arch) && name.is_some_and(|name| defined.contains(name))
    };
    let mut text = String::from("# 1 \"the generated entry points\"\n");
    let (mut functions, mut variables) = (String::new(), String::new());
    for kernel in &interface.kernels {
        if !is_here(&kernel.item) {
            functions += "nullptr, ";
            continue;
        }
        let is_overloaded = interface
            .kernels
            .iter()
            .filter(|other| other.item.name == kernel.item.name)
            .count()
            > 1;
        let (symbol, address) = (
            CpuKernel::new(kernel, table).symbol,
            source_address(&kernel.item.symbol, is_overloaded),
        );
        let sizes: String = kernel
            .params
            .iter()
            .map(|param| format!(", {}", param.size))
            .collect();
        // Inside the namespace, a kernel named like a library function hides that function.
        let _ = writeln!(
            text,
            "namespace {{ constexpr auto {symbol}_address = {address}; }}\n\
             extern \"C\" void {symbol}(void* block, unsigned first, bool alone) {{ \
             ptx_cpu::Entry<std::remove_pointer_t<decltype({symbol}_address)>, {symbol}_address{sizes}>\
             ::run(static_cast<ptx_cpu::Block*>(block), first, alone); }}"
        );
        let _ = write!(functions, "{symbol}, ");
    }
    for variable in &interface.variables {
        let (name, size) = (&variable.item.name, variable.value.size);
        if is_here(&variable.item) {
            let _ = writeln!(
                text,
                "namespace {{ static_assert(sizeof({name}) == {size}, \"its size differs between the CPU and the GPU\"); }}"
            );
        }
        variables += &if is_here(&variable.item) {
            format!("(void*)&{name}, ")
        } else {
            "nullptr, ".into()
        };
    }
    let _ = writeln!(
        text,
        "namespace {{ void (*const __ptx_kernels[])(void*, unsigned, bool) = {{ {functions}nullptr }}; \
         void* const __ptx_variables[] = {{ {variables}nullptr }}; }}\n\
         extern \"C\" {{ extern const void* const {table}[3]; \
         const void* const {table}[3] = {{ __ptx_kernels, __ptx_variables, (void*)ptx_cpu::flush }}; }}"
    );
    (
        text,
        interface
            .kernels
            .iter()
            .map(|kernel| is_here(&kernel.item).into())
            .collect(),
    )
}
