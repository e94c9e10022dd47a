//! The macros of `ptx-runtime`. Use them through that crate.

// `kernel!` works in three stages, and each reads only the result of the one before:
//
//   tokens --parse--> `syntax::Block` --check--> `checked::Block` --expand--> tokens
//
// `check` also reads the `Catalog`, which is what the build script compiled.
//
// The examples need compiled kernels, which this crate does not have. So they are files in `doc/`,
// and the workspace's test `macros` compiles and runs them.

#![forbid(unsafe_code)]

mod catalog;
mod check;
mod checked;
mod contract;
mod derive;
mod expand;
mod lend;
mod parse;
mod syntax;
mod tokens;

use catalog::Catalog;
use proc_macro::TokenStream;
use proc_macro2::Span;
use syn::{DeriveInput, parse::Nothing, parse_macro_input};
use syntax::{Annotated, ExternItemKind};

/// Declares kernels and variables, and checks each against the compiled code.
///
#[doc = concat!("```\n", include_str!("../doc/kernel.rs"), "```")]
///
/// A function gives a wrapper, `unsafe fn saxpy(queue, launch, a, x, y, n) -> Result<(), Error>`,
/// and a handle in capitals, `SAXPY`.
///
/// | C++ | Declared as |
/// |---|---|
/// | `const T*` | `&[T]` or `Option<&[T]>` |
/// | `T*` | `&mut [T]` or `Option<&mut [T]>`; with `#[unsafe(read_only)]` also `&[T]` |
/// | any pointer | `DeviceAddr<T>` |
/// | `void*`, or any pointer with `#[unsafe(cast)]` | a slice or address of any element |
/// | a scalar, enum, struct or vector | a `DeviceType` of the same kind and layout |
///
/// A symbol with holes, as in `#[symbol = "attn<float, {head}>"]`, stands for every instance that
/// matches. The wrapper then takes their values after the launch, and the handle is an `Instances`.
///
/// `#[unsafe(sizes_only)]` on a declaration compares only sizes, for types that cannot be read.
///
/// # Launchers
///
/// `unsafe extern "C" fn scale(x: &mut [f32], n: i32, #[stream] stream: i64) -> i32;` declares a
/// host function, and gives `unsafe fn scale(stream, x, n) -> Result<i32, Error>`. It takes what a
/// kernel takes, and raw pointers for host memory. The wrapper orders the buffers, fills in the
/// stream, and returns launch errors and C++ exceptions. Without a `#[stream]` parameter, it orders
/// the default stream against the caller's. A launcher has no handle.
///
/// # Contracts
///
/// A contract is your promise of what the kernel needs. The function checks it on every call, and so
/// is safe and takes no `Launch`.
///
#[doc = concat!("```\n", include_str!("../doc/contract.rs"), "```")]
///
/// | Part | Meaning |
/// |---|---|
/// | `threads = n`, or `grid = g, block = b` | the launch; each size may be a tuple of two or three |
/// | `shared_memory = bytes` | dynamic shared memory |
/// | `index = u32` | what the number of threads must fit: by default `i32`, or else `u32`, `i64` or `u64` |
/// | `requires(…)` | comparisons, and `aligned(buffer, bytes)` |
/// | `n: u32 = …` | a parameter that the function computes |
///
/// Expressions have integer parameters and their fields, `.len()`, constants, `+ - * / %`,
/// `div_ceil`, `min` and `max`. A negative value, an overflow or a result that does not fit is an
/// error. For every call that meets the contract, the kernel must do what `Kernel::launch` asks;
/// indices that it reads from memory are its own to check.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    let block = parse_macro_input!(input with parse::block);
    let catalog = Catalog::current();
    let mut code = match check::block(&block, catalog.as_deref()) {
        Some(checked) => expand::block(&checked),
        None => proc_macro2::TokenStream::new(),
    };
    for launcher in &block.launchers {
        let checked = check::launcher(launcher, catalog.as_deref());
        code.extend(expand::launcher(&checked));
    }
    code.into()
}

/// Checks each function of an `extern "C"` block against the launcher of its name.
///
#[doc = concat!("```\n", include_str!("../doc/launchers.rs"), "```")]
///
/// The functions stay as they are declared, and so do their callers. The build needs
/// `Build::launchers(true)`. The names, the counts, the results, each value's kind, width, sign
/// and layout, and what each pointer points to must agree.
///
/// | Written | Matches |
/// |---|---|
/// | `*const T`, `*mut T`, `&mut T`, `NonNull<T>` | `T*`, `const T*` and `T&` alike |
/// | a pointer to `c_void` on either side, or to a type of no size | any pointer |
/// | any pointer or 64-bit integer | a stream |
/// | `#[unsafe(cast)]` on a parameter, or for the result on the function | a pointer to any type, or to a function |
/// | `#[unsafe(unchecked)]` on an item | anything: the item is passed on as it is |
///
/// An item that cannot be checked, such as a macro call, is an error. Have the macro write the
/// whole block instead.
///
/// On a `#[repr(C)]` struct, union or enum, the attribute lets launchers take that type. It may
/// hold raw pointers, which a type that derives `DeviceType` may not.
#[proc_macro_attribute]
pub fn launchers(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    let block = match parse_macro_input!(item with parse::annotated) {
        Annotated::Block(block) => block,
        Annotated::Type(host_type) => return expand::host_type(&host_type).into(),
    };
    let catalog = Catalog::current();
    let mut checked = Vec::new();
    for item in &block.items {
        if let ExternItemKind::Launcher(launcher) = &item.kind {
            checked.push(check::launcher(launcher, catalog.as_deref()));
        }
    }
    expand::extern_block(&block, &checked).into()
}

/// Embeds the modules that the build script compiled. Call it once, at the crate's root.
#[proc_macro]
pub fn embed(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as Nothing);
    let catalog = Catalog::current();
    expand::embed(catalog.as_deref()).into()
}

/// The modules that this crate embeds, as a `&'static [&'static Module]`.
///
#[doc = concat!("```\n", include_str!("../doc/modules.rs"), "```")]
#[proc_macro]
pub fn modules(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as Nothing);
    expand::embedded_modules(Span::call_site(), "").into()
}

/// Lets kernels take a struct, union or integer enum, by value or as a buffer's element.
///
/// The type must be `Copy` and have a `#[repr]`: `C`, `transparent`, or for an enum an integer.
///
/// | Trait | Allows | A struct or union has it |
/// |---|---|---|
/// | `DeviceType`, cudarc's `DeviceRepr` | arguments, `&[T]`, uploads and downloads | always |
/// | cudarc's `ValidAsZeroBits` | `alloc_zeros`, `memset_zeros` | if all its fields do |
/// | `AnyBits` | `&mut [T]` in a declaration, `Variable::read` | if all its fields do |
///
/// An enum never has `AnyBits`. It has `ValidAsZeroBits` if a variant is written `= 0`, or if the
/// first has no discriminant.
///
/// # Private fields
///
/// The last two traits take no notice of privacy: any code can use them to make a value that your
/// constructor would refuse. `#[device_type(read_only)]` on the type leaves both out. Types that
/// contain it then lack them too.
///
#[doc = concat!("```\n", include_str!("../doc/read_only.rs"), "```")]
///
/// A kernel can still write such a value through a `DeviceAddr`, or where the declaration has an
/// `#[unsafe(…)]` promise. Whoever launches it must make sure that the value stays valid.
#[proc_macro_derive(DeviceType, attributes(device_type))]
pub fn derive_device_type(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    match derive::device_type(&input) {
        Ok(code) => code.into(),
        Err(error) => error.into_compile_error().into(),
    }
}

/// Lets `lend` take `&` or `&mut` of a struct of buffers.
///
/// The struct has a type parameter for each type of buffer, and the closure gets the same struct
/// with `Lent` or `LentMut` for those. So one generic function takes it whether it is lent or not,
/// and on the CPU too.
///
#[doc = concat!("```\n", include_str!("../doc/lend.rs"), "```")]
///
/// A field is such a parameter, another struct with this derive, or a vector, array, option or tuple
/// of those, and the whole field may be in a `Box`. One that holds no buffer needs `#[lend(clone)]`:
/// the closure gets a clone, whose changes are lost.
#[proc_macro_derive(Lend, attributes(lend))]
pub fn derive_lend(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    match lend::derive(&input) {
        Ok(code) => code.into(),
        Err(error) => error.into_compile_error().into(),
    }
}
