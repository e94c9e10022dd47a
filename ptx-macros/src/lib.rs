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
mod derive;
mod expand;
mod parse;
mod syntax;
mod tokens;

use catalog::Catalog;
use proc_macro::TokenStream;
use proc_macro2::Span;
use syn::{DeriveInput, parse::Nothing, parse_macro_input};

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
/// `#[unsafe(sizes_only)]` on a declaration compares only sizes, for types that cannot be read.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    let block = parse_macro_input!(input with parse::block);
    let catalog = Catalog::current();
    match check::block(&block, catalog.as_deref()) {
        Some(checked) => expand::block(&checked).into(),
        None => TokenStream::new(),
    }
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
