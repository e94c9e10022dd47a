//! What makes a switch of stacks cheaper on x86-64. None of it changes a result.

pub(super) use chosen::{jump_back, warm_stack};

#[cfg(all(
    target_arch = "x86_64",
    target_os = "linux",
    target_pointer_width = "64"
))]
mod chosen {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    /// Returns its argument with a jump. As a tail call, it is the way back that C++'s `suspend` expects.
    // SAFETY: it follows the System V convention, and takes the return address off the stack as `ret` does.
    #[unsafe(naked)]
    pub(in crate::cpu) extern "C" fn jump_back(result: u64) -> u64 {
        std::arch::naked_asm!("mov rax, rdi", "pop rcx", "jmp rcx")
    }

    /// Fetches a suspended fiber's request, and its saved registers below the red zone.
    #[inline]
    pub(in crate::cpu) fn warm_stack(request: *const i8) {
        for below in [0, 192, 256] {
            // SAFETY: every x86-64 processor has the instruction, and it faults on no address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(request.wrapping_sub(below)) };
        }
    }
}

#[cfg(not(all(
    target_arch = "x86_64",
    target_os = "linux",
    target_pointer_width = "64"
)))]
mod chosen {
    pub(in crate::cpu) use std::convert::identity as jump_back;

    pub(in crate::cpu) fn warm_stack(_: *const i8) {}
}
