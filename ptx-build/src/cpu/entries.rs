//! The exported entry points and the table that the runtime reads.

use crate::{cpp::source_address, output::CpuKernel};
use ptx_manifest::{Arch, Interface, Item, Kernel, Variable};
use std::collections::HashSet;

/// The C++ that follows the user's.
pub(super) struct EntryPoints {
    pub(super) text: String,
    /// For each kernel of the interface, whether the text exports it.
    pub(super) exported: Vec<bool>,
}

/// What the build script is told of an exported kernel.
pub(super) fn describe(kernel: &Kernel, table: &str) -> CpuKernel {
    let mut parameter_bytes = 0u64;
    for param in &kernel.params {
        let align = param.align.unwrap_or(1).max(1);
        parameter_bytes = parameter_bytes.next_multiple_of(align) + param.size;
    }
    CpuKernel {
        name: kernel.item.name.clone(),
        symbol: entry_symbol(kernel, table),
        parameter_bytes,
        static_shared_bytes: kernel.resources.last().map(|used| used.shared),
    }
}

/// Writes the entry points and the table.
///
/// `defined` holds the names that the CPU's text defines, and `table` is the table's symbol.
/// The runtime finds kernels and variables by their position in the interface, so one that the
/// CPU lacks keeps its place in the table as a null pointer.
pub(super) fn generate(
    interface: &Interface,
    arch: Arch,
    defined: &HashSet<String>,
    table: &str,
) -> EntryPoints {
    let is_on_cpu = |item: &Item| item.archs.contains(&arch) && defined.contains(bare_name(item));
    let mut text = String::from("# 1 \"the generated entry points\"\n");

    let mut kernel_list = String::new();
    let mut exported = Vec::new();
    for kernel in &interface.kernels {
        let is_exported = is_on_cpu(&kernel.item);
        exported.push(is_exported);
        if is_exported {
            let symbol = entry_symbol(kernel, table);
            text += &entry_point(kernel, &symbol, is_overloaded(kernel, interface));
            kernel_list += &format!("{symbol}, ");
        } else {
            kernel_list += "nullptr, ";
        }
    }

    let mut variable_list = String::new();
    for variable in &interface.variables {
        if is_on_cpu(&variable.item) {
            text += &size_assertion(variable);
            variable_list += &format!("(void*)&{}, ", variable.item.name);
        } else {
            variable_list += "nullptr, ";
        }
    }

    text += &table_definition(table, &kernel_list, &variable_list);
    EntryPoints { text, exported }
}

/// The name without namespaces and template arguments: `k` for `a::k<b::T>`.
fn bare_name(item: &Item) -> &str {
    let qualified = item.name.split('<').next().unwrap_or_default();
    qualified.rsplit("::").next().unwrap_or_default()
}

fn entry_symbol(kernel: &Kernel, table: &str) -> String {
    format!("{table}_{}", kernel.item.symbol)
}

fn is_overloaded(kernel: &Kernel, interface: &Interface) -> bool {
    let has_same_name = |other: &&Kernel| other.item.name == kernel.item.name;
    interface.kernels.iter().filter(has_same_name).count() > 1
}

/// The function through which the runtime runs a kernel's threads.
///
/// `ptx_cpu::Entry` gets the parameters' sizes on the GPU, to check them against the CPU's.
fn entry_point(kernel: &Kernel, symbol: &str, is_overloaded: bool) -> String {
    let address = source_address(&kernel.item.symbol, is_overloaded);
    let mut sizes = String::new();
    for param in &kernel.params {
        sizes += &format!(", {}", param.size);
    }
    // The address is taken inside the namespace, where a kernel that is named like a library
    // function hides that function.
    format!(
        "namespace {{ constexpr auto {symbol}_address = {address}; }}\n\
         extern \"C\" void {symbol}(void* block, unsigned first, bool alone) {{ \
         ptx_cpu::Entry<std::remove_pointer_t<decltype({symbol}_address)>, \
         {symbol}_address{sizes}>::run(static_cast<ptx_cpu::Block*>(block), first, alone); }}\n"
    )
}

/// Rust copies as many bytes as the variable has on the GPU, so the CPU's must be as large.
fn size_assertion(variable: &Variable) -> String {
    let name = &variable.item.name;
    let size = variable.value.size;
    format!(
        "namespace {{ static_assert(sizeof({name}) == {size}, \
         \"its size differs between the CPU and the GPU\"); }}\n"
    )
}

/// The table has three pointers: to the kernels, to the variables and to `ptx_cpu::flush`.
///
/// Each list ends in a null pointer, because C++ has no empty arrays. The table is declared
/// `extern` first, because a `const` variable is otherwise not exported.
fn table_definition(table: &str, kernel_list: &str, variable_list: &str) -> String {
    format!(
        "namespace {{ \
         void (*const __ptx_kernels[])(void*, unsigned, bool) = {{ {kernel_list}nullptr }}; \
         void* const __ptx_variables[] = {{ {variable_list}nullptr }}; }}\n\
         extern \"C\" {{ extern const void* const {table}[3]; \
         const void* const {table}[3] = \
         {{ __ptx_kernels, __ptx_variables, (void*)ptx_cpu::flush }}; }}\n"
    )
}
