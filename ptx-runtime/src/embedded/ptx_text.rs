//! A module's PTX text, which the linker drops unless the program asks for some.
//!
//! A pointer from the module would keep the text alive. So on Linux the texts of all crates lie in
//! one section, which only this code refers to, and a module holds a key. `embed!` writes both.

pub use platform::PtxText;

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(miri)
))]
mod platform {
    /// The key of one module's text.
    #[repr(transparent)]
    pub struct PtxText(u64);

    /// It is followed by the text, and by padding up to the next header.
    #[repr(C)]
    struct Header {
        key: u64,
        len: usize,
    }

    // A use of a section's bounds keeps it in the program. lld does that only for names with this
    // prefix: https://lld.llvm.org/ELF/start-stop-gc. A linker that drops it fails to link.
    unsafe extern "C" {
        static __start___libc_ptx_text: Header;
        static __stop___libc_ptx_text: Header;
    }

    // An empty text makes the section exist even if no crate has another.
    std::arch::global_asm!(
        ".pushsection __libc_ptx_text, \"a\"; .balign 8; .quad 0, 0; .popsection"
    );

    impl PtxText {
        // Inlining could leave the object file with the empty text out of the link.
        #[inline(never)]
        pub(crate) fn get(&self) -> Option<&'static str> {
            let mut header = &raw const __start___libc_ptx_text;
            while header < &raw const __stop___libc_ptx_text {
                // SAFETY: the section holds only headers with their texts, which are UTF-8.
                unsafe {
                    let Header { key, len } = header.read();
                    let text = header.add(1);
                    if key == self.0 {
                        let bytes = std::slice::from_raw_parts(text.cast(), len);
                        return Some(str::from_utf8_unchecked(bytes));
                    }
                    header = text.byte_add(len.next_multiple_of(align_of::<Header>()));
                }
            }
            None
        }
    }
}

#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(miri)
)))]
mod platform {
    /// One module's text.
    pub struct PtxText(pub &'static str);

    impl PtxText {
        pub(crate) fn get(&self) -> Option<&'static str> {
            Some(self.0)
        }
    }
}
