//! Puts a module's fatbin into the program, so that the linker can drop it if it is not used.

use super::values::path_of;
use proc_macro2::{Literal, TokenStream};
use ptx_manifest::{DIR_VARIABLE, Fatbin, Module};
use quote::quote;
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
};

/// The item `BYTES`. Modules with the same `identity` have the same bytes.
pub(super) fn define(module: &Module, fatbin: &Fatbin, identity: &str) -> TokenStream {
    let size = Literal::u64_unsuffixed(fatbin.size);
    let linked_as = |symbol: &str| {
        quote!(unsafe extern "C" {
            #[link_name = #symbol]
            safe static BYTES: Aligned<[u8; #size]>;
        })
    };
    // The host code needs the bytes too, so they are linked with it and are in the program once.
    if let Some(host) = &module.host {
        return linked_as(&host.fatbin_symbol());
    }

    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    let symbol = format!("ptx_fatbin_{:016x}", hasher.finish());
    let assembly = assembly(&symbol, &module.fatbin_file());
    let declaration = linked_as(&symbol);
    let path = path_of(&module.fatbin_file());
    let has_cuda_tools = quote!(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64"),
        not(miri)
    ));
    quote! {
        #[cfg(#has_cuda_tools)]
        mod section {
            ::core::arch::global_asm!(#assembly, options(raw));
        }
        #[cfg(#has_cuda_tools)]
        #declaration
        #[cfg(not(#has_cuda_tools))]
        static BYTES: Aligned<[u8; #size]> = Aligned(*::core::include_bytes!(#path));
    }
}

/// NVIDIA's tools, such as cuobjdump, look for device code in the section `.nv_fatbin`.
///
/// rustc would put all of a crate's statics with that `link_section` into one piece, which the
/// linker keeps or drops whole. Only assembly can give each a group of its own. A package's
/// library and program may both define the symbol, even in one file under link-time optimisation.
fn assembly(symbol: &str, file: &str) -> String {
    let dir = PathBuf::from(std::env::var_os(DIR_VARIABLE).unwrap_or_default());
    let path = dir.join(file).into_os_string().into_encoded_bytes();
    let escaped: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!(
        ".ifndef {symbol}\n\
         .pushsection .nv_fatbin, \"aG\", %progbits, {symbol}, comdat\n\
         .balign 8\n\
         .weak {symbol}\n\
         .hidden {symbol}\n\
         {symbol}:\n\
         .incbin \"{escaped}\"\n\
         .popsection\n\
         .endif"
    )
}
