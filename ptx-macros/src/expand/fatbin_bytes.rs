//! Puts a module's code into the program, so that the linker can drop it if it is not used.

use super::values::path_of;
use proc_macro2::{Literal, TokenStream};
use ptx_manifest::{DIR_VARIABLE, Fatbin, Module};
use quote::quote;
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
};

/// A text is found by the first 64 bits of its hash.
const HEX_DIGITS_OF_KEY: usize = 16;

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
    let included = quote! {
        static BYTES: Aligned<[u8; #size]> = Aligned(*::core::include_bytes!(#path));
    };
    assembled_or(&assembly, &declaration, &included)
}

/// An expression of the runtime's type `&PtxText`, whose module explains the section.
pub(super) fn ptx_text(module: &Module) -> Option<TokenStream> {
    let key = module.ptx_text.as_ref()?.get(..HEX_DIGITS_OF_KEY)?;
    let symbol = format!("ptx_text_{key}");
    let include = incbin(&module.ptx_text_file());
    // The key is defined here too, so that the linker reads this object file.
    let assembly = format!(
        ".ifndef {symbol}\n\
         .pushsection .rodata.{symbol}, \"a\"\n\
         .balign 8; .weak {symbol}; .hidden {symbol}\n\
         {symbol}: .quad 0x{key}\n\
         .section __libc_ptx_text, \"a\"\n\
         .balign 8; .quad 0x{key}, .L{symbol}_end - .L{symbol}\n\
         .L{symbol}: {include}\n\
         .L{symbol}_end: .balign 8\n\
         .popsection\n\
         .endif"
    );
    let declaration = quote!(unsafe extern "C" {
        #[link_name = #symbol]
        safe static TEXT: PtxText;
    });
    let path = path_of(&module.ptx_text_file());
    let included = quote!(
        static TEXT: PtxText = PtxText(::core::include_str!(#path));
    );
    let items = assembled_or(&assembly, &declaration, &included);
    Some(quote!({ #items &TEXT }))
}

/// The assembly and its declaration on the platforms that have NVIDIA's ELF tools.
fn assembled_or(assembly: &str, declaration: &TokenStream, otherwise: &TokenStream) -> TokenStream {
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
        #otherwise
    }
}

/// NVIDIA's tools, such as cuobjdump, look for device code in the section `.nv_fatbin`.
///
/// rustc would put all of a crate's statics with that `link_section` into one piece, which the
/// linker keeps or drops whole. Only assembly can give each a group of its own. A package's
/// library and program may both define the symbol, even in one file under link-time optimisation.
fn assembly(symbol: &str, file: &str) -> String {
    let include = incbin(file);
    format!(
        ".ifndef {symbol}\n\
         .pushsection .nv_fatbin, \"aG\", %progbits, {symbol}, comdat\n\
         .balign 8\n\
         .weak {symbol}\n\
         .hidden {symbol}\n\
         {symbol}:\n\
         {include}\n\
         .popsection\n\
         .endif"
    )
}

/// The directive that includes one of the build script's files.
fn incbin(file: &str) -> String {
    let dir = PathBuf::from(std::env::var_os(DIR_VARIABLE).unwrap_or_default());
    let path = dir.join(file).into_os_string().into_encoded_bytes();
    let escaped: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!(".incbin \"{escaped}\"")
}
