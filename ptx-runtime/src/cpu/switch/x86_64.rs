//! Switches stacks on x86-64 Linux, with jumps alone.
//!
//! The processor mispredicts each `ret` after a switch. C++'s `suspend` jumps into [`wait`] for that
//! reason, and a debug build of corosensei would add nine such returns to every barrier.

use super::{
    abi::{Block, PendingRequest, Request},
    stack::Stack,
};
use std::{
    arch::{asm, naked_asm},
    mem::offset_of,
};

/// What [`wait`] leaves on a stack, from the lowest address up.
#[repr(C)]
struct Frame {
    rbx: usize,
    r12: usize,
    other_registers: [usize; 4],
    resume_at: usize,
}

pub(super) struct Coroutine {
    stack: Stack,
    frame: *mut Frame,
}

impl Coroutine {
    /// # Safety
    ///
    /// `block` and whatever `run` borrows must outlive the coroutine.
    pub(super) unsafe fn new<F: FnOnce()>(stack: Stack, block: *mut Block, run: F) -> Self {
        unsafe extern "C" fn call<F: FnOnce()>(run: *const F) {
            // SAFETY: `new` has put it there, and this happens once.
            unsafe { run.read()() }
        }
        // The stack is aligned to 16 bytes once the frame is gone, as a call needs.
        let closure = (stack.top - size_of::<F>()) & !15;
        let frame = (closure - size_of::<Frame>()) as *mut Frame;
        // SAFETY: both lie on the stack, which nothing else uses.
        unsafe {
            (closure as *mut F).write(run);
            (*frame).rbx = call::<F> as *const () as usize;
            (*frame).r12 = block as usize;
            (*frame).resume_at = start as *const () as usize;
        }
        Self { stack, frame }
    }

    /// Runs it until its next request, or to its end.
    ///
    /// # Safety
    ///
    /// It must not have ended, and `block` must be the one that it was made with.
    #[inline(always)]
    pub(super) unsafe fn resume(
        &mut self,
        block: *mut Block,
        result: u64,
    ) -> Option<PendingRequest> {
        let request: *const Request;
        // SAFETY: `wait` comes back to the label with this stack, and all registers but the two
        // that are pushed count as clobbered. A request lasts until the next call.
        unsafe {
            asm!(
                "push rbx", "push rbp", "lea rcx, [rip + 2f]", "push rcx",
                "mov [rdi + {scheduler}], rsp",
                "mov rsp, rdx",
                "pop rbx", "pop r12", "pop r13", "pop r14", "pop r15", "pop rbp",
                "pop rcx", "jmp rcx",
                "2:", "pop rbp", "pop rbx",
                scheduler = const offset_of!(Block, scheduler),
                in("rdi") block, in("rax") result, inlateout("rdx") self.frame,
                lateout("rsi") request,
                out("rcx") _, lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
                clobber_abi("C"),
            );
            std::mem::transmute(request)
        }
    }

    pub(super) fn into_stack(self) -> Stack {
        self.stack
    }

    /// Brings into the cache what resuming it will touch first.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        // SAFETY: the instruction faults on no address.
        unsafe {
            asm!(
                "prefetcht0 [{0}]", "prefetcht0 [{0} + 64]", "prefetcht0 [{0} + 192]",
                in(reg) self.frame, options(nostack, readonly, preserves_flags),
            );
        }
    }
}

/// Calls the closure on top of a new stack, and then waits for good without a request.
// SAFETY: `Coroutine::new` has prepared the registers, and a backtrace ends here.
#[unsafe(naked)]
unsafe extern "C" fn start() {
    naked_asm!(
        ".cfi_startproc", ".cfi_undefined rip",
        "mov rdi, rsp", "call rbx",
        "mov rdi, r12", "xor esi, esi", "jmp {wait}",
        ".cfi_endproc",
        wait = sym wait,
    )
}

/// What C++ calls to suspend the running fiber until `request` is met.
// SAFETY: it saves the registers that the System V convention keeps, and `resume` restores them.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn wait(block: *mut Block, request: *const Request) -> u64 {
    naked_asm!(
        "push rbp", "push r15", "push r14", "push r13", "push r12", "push rbx",
        "mov rdx, rsp",
        "mov rsp, [rdi + {scheduler}]",
        "pop rcx", "jmp rcx",
        scheduler = const offset_of!(Block, scheduler),
    )
}
