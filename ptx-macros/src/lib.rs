//! The macros of `ptx-runtime`. Use them through that crate.
//!
//! `kernel!` works in three stages: `parse` reads the declarations, `check` ties each to the
//! compiled code, and `expand` writes the wrappers and the assertions that rustc evaluates.

#![forbid(unsafe_code)]

mod catalog;
mod check;
mod derive;
mod expand;
mod parse;
mod syntax;

use catalog::Catalog;
use proc_macro::TokenStream;
use proc_macro2::Span;

/// Declares kernels and variables, and checks each against the compiled code.
///
/// ```ignore
/// kernel! {
///     /// y += a * x
///     pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
///
///     #[module = "ops"]                 // where two modules have the name
///     #[symbol = "image::blur<3>"]      // a C++ name that differs from the Rust one
///     pub unsafe fn blur(p: Params, mask: Option<&[u8]>, out: &mut [Float4]);
///
///     #[symbol(f32 = "add_f32", half::f16 = "add_f16")]     // a family
///     pub unsafe fn add<T>(a: &[T], b: &[T], out: &mut [T], n: usize);
///
///     #[symbol = "dequantize_*"]        // a set, picked from by name
///     pub unsafe fn dequantize(#[unsafe(cast)] blocks: &[u8], out: &mut [f32]);
///
///     #[min_arch = "89"]                // may be absent from a build for older targets
///     pub unsafe fn to_fp8(#[unsafe(read_only)] x: &[f32], out: &mut [u8]);
///
///     pub static COEFF: [f32; 16];      // a __constant__ or __device__ variable
///
///     pub mod unary;                    // everything in that module, inferred
/// }
/// ```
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
/// | a scalar, enum, struct or vector | a `DeviceType` of the same kind, size, alignment and fields |
///
/// `#[unsafe(sizes_only)]` on a declaration compares only sizes, for types that cannot be read.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    let block = syn::parse_macro_input!(input as syntax::Block);
    expand::block(&block, &Catalog::current()).into()
}

/// Embeds the modules that the build script compiled. Call it once, at the crate's root.
#[proc_macro]
pub fn embed(input: TokenStream) -> TokenStream {
    syn::parse_macro_input!(input as syn::parse::Nothing);
    expand::embed(&Catalog::current()).into()
}

/// The modules that this crate embeds, as a `&'static [&'static Module]`.
///
/// ```ignore
/// for module in ptx_runtime::modules!() {
///     module.preload(&context)?;
/// }
/// ```
#[proc_macro]
pub fn modules(input: TokenStream) -> TokenStream {
    syn::parse_macro_input!(input as syn::parse::Nothing);
    expand::embedded_modules(Span::call_site(), "").into()
}

/// Lets kernels take a struct, union or integer enum, by value or as a buffer's element.
///
/// The type must be `Copy` and have a `#[repr]`: `C`, `transparent`, or for an enum an integer.
#[proc_macro_derive(DeviceType)]
pub fn derive_device_type(input: TokenStream) -> TokenStream {
    derive::device_type(&syn::parse_macro_input!(input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
