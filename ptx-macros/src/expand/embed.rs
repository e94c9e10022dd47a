//! `embed!`: each module's bytes and tables, and the way that declarations reach them.

use super::assertions::panic_at;
use crate::{catalog::Current, check::Absence};
use proc_macro2::{Literal, Span, TokenStream};
use ptx_manifest::{Arch, DIR_VARIABLE, Interface, Item, MANIFEST_FILE, Module, Version};
use quote::{format_ident, quote};
use std::ffi::CString;

pub(crate) fn embed(catalog: &Current) -> TokenStream {
    let modules = match catalog {
        Ok(catalog) => {
            let pairs = catalog.manifest.modules.iter().zip(&catalog.interfaces);
            let modules = pairs.map(|(module, interface)| {
                self::module(&catalog.manifest.package, module, interface)
            });
            // Including the manifest tells rustc, and whatever caches its results, that it is an input.
            let manifest = path(MANIFEST_FILE);
            quote!(const _: &[u8] = ::core::include_bytes!(#manifest); &[#(#modules),*])
        }
        Err(reason) => quote!(::core::compile_error!(#reason)),
    };
    quote! {
        #[allow(dead_code)]
        const __PTX_EMBEDDED: ::core::option::Option<&[&::ptx_runtime::Module]> = ::core::option::Option::Some({
            #[allow(unused_imports)]
            use ::ptx_runtime::{__private::{Aligned, Entry, Fatbin}, Arch, Code, Module, Suffix, Target, Version};
            use ::core::option::Option::{None, Some};
            #modules
        });
    }
}

/// An expression for the embedded modules. If `embed!` is missing, it fails at `span` with `detail` added.
pub(crate) fn embedded_modules(span: Span, detail: &str) -> TokenStream {
    let message = format!(
        "the kernels are not embedded; add `ptx_runtime::embed!();` at the root of this crate{detail}"
    );
    let panic = panic_at(span, span, &quote!(#message));
    // The crate's own constant shadows the runtime's, which is `None`.
    quote!(const {
        #[allow(unused_imports)]
        use ::ptx_runtime::__private::__PTX_EMBEDDED;
        match { #[allow(unused_imports, clippy::wildcard_imports)] use crate::*; __PTX_EMBEDDED } {
            ::core::option::Option::Some(modules) => modules,
            ::core::option::Option::None => #panic,
        }
    })
}

/// The place of a kernel or variable that this build does not have, in a module of its own.
pub(super) fn absent(name: &str, absence: Absence) -> TokenStream {
    let (check_only, min) = match absence {
        Absence::CheckOnly => (true, None),
        Absence::Below(min) => (false, Some(arch(min))),
    };
    quote!({
        #[allow(unused_imports)]
        use ::ptx_runtime::{__private::Entry, Arch, Embedded, Module, Suffix};
        use ::core::option::Option::None;
        static ENTRY: [Entry; 1] = [Entry::new(c"", #name, &[#min], None, 1024)];
        static MODULE: Module = Module::__absent(#name, #check_only, &ENTRY);
        Embedded::__at(&MODULE, 0)
    })
}

fn path(file: &str) -> TokenStream {
    quote!(::core::concat!(::core::env!(#DIR_VARIABLE), "/", #file))
}

fn arch(arch: Arch) -> TokenStream {
    let (major, minor, suffix) = (
        arch.major(),
        arch.minor(),
        format_ident!("{}", format!("{:?}", arch.suffix())),
    );
    quote!(Arch::new(#major, #minor).with_suffix(Suffix::#suffix))
}

fn version(version: Version) -> TokenStream {
    let (major, minor) = (version.major(), version.minor());
    quote!(Version::new(#major, #minor))
}

fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn module(package: &str, module: &Module, interface: &Interface) -> TokenStream {
    // Most kernels exist for the same architectures, so each list is written once.
    let mut lists: Vec<Vec<Arch>> = Vec::new();
    let mut entry = |item: &Item, required_block: Option<[u32; 3]>, max_threads: Option<u32>| {
        let position = lists
            .iter()
            .position(|list| *list == item.archs)
            .unwrap_or(lists.len());
        lists.extend((position == lists.len()).then(|| item.archs.clone()));
        let (name, archs) = (&item.name, format_ident!("ARCHS_{position}"));
        let symbol = Literal::c_string(&CString::new(item.symbol.as_str()).unwrap_or_default());
        let block = option(required_block.map(|[x, y, z]| quote!([#x, #y, #z])));
        let max_threads = max_threads.unwrap_or(1024).min(1024);
        quote!(Entry::new(#symbol, #name, #archs, #block, #max_threads),)
    };
    let kernels: TokenStream = interface
        .kernels
        .iter()
        .map(|kernel| entry(&kernel.item, kernel.required_block, kernel.max_threads))
        .collect();
    let variables: TokenStream = interface
        .variables
        .iter()
        .map(|variable| entry(&variable.item, None, None))
        .collect();
    let lists = lists.iter().enumerate().map(|(position, list)| {
        let (name, archs) = (
            format_ident!("ARCHS_{position}"),
            list.iter().copied().map(arch),
        );
        quote!(const #name: &[Arch] = &[#(#archs),*];)
    });
    let fatbin = option(module.fatbin.as_ref().map(|fatbin| {
        let (identity, size, file) = (format!("{package} {}", fatbin.hash), Literal::u64_unsuffixed(fatbin.size), path(&module.fatbin_file()));
        let targets = fatbin.targets.iter().map(|target| {
            let (arch, code) = (arch(target.arch()), format_ident!("{}", format!("{:?}", target.code())));
            quote!(Target::new(#arch, Code::#code))
        });
        let (min_driver, ptx_version) = (version(fatbin.min_driver), option(fatbin.ptx_version.map(version)));
        quote!({
            #[cfg_attr(target_os = "linux", unsafe(link_section = ".nv_fatbin"))]
            static BYTES: Aligned<[u8; #size]> = Aligned(*::core::include_bytes!(#file));
            const TARGETS: &[Target] = &[#(#targets),*];
            Fatbin { identity: #identity, bytes: &BYTES, targets: TARGETS, min_driver: #min_driver, ptx_version: #ptx_version }
        })
    }));
    let cpu = module.cpu.as_ref().filter(|_| cfg!(feature = "cpu")).map(
        |ptx_manifest::CpuCode { table }| {
            quote!(.__with_cpu({
                #[link(name = #table, kind = "static")]
                unsafe extern "C" {
                    #[link_name = #table]
                    safe static TABLE: ::ptx_runtime::__private::CpuTable;
                }
                &TABLE
            }))
        },
    );
    let opencl = option(
        module
            .opencl
            .as_ref()
            .map(|_| path(&module.opencl_file()))
            .map(|file| quote!(::core::include_str!(#file))),
    );
    let (name, check_only, kernel_count, variable_count) = (
        &module.name,
        module.check_only,
        interface.kernels.len(),
        interface.variables.len(),
    );
    quote!({
        #(#lists)*
        static KERNELS: [Entry; #kernel_count] = [#kernels];
        static VARIABLES: [Entry; #variable_count] = [#variables];
        static MODULE: Module = unsafe { Module::__new(#name, #fatbin, #check_only, [&KERNELS, &VARIABLES], #opencl) #cpu };
        &MODULE
    })
}
