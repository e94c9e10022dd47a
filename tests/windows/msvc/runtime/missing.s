# What code for MSVC expects of the C runtime, and MinGW's lacks.

    .text
    .globl __chkstk
__chkstk:
    jmp ___chkstk_ms

    .data
    .globl _fltused
    .globl "??_7type_info@@6B@"
_fltused:
"??_7type_info@@6B@":
    .quad 0

# What launchers and NVIDIA's static runtime expect. The tests need no stack checks and no messages.
    .text
    .globl __GSHandlerCheck, __security_check_cookie, __stdio_common_vsprintf
    .globl _Init_thread_header, _Init_thread_footer, _Init_thread_abort
__GSHandlerCheck:
    movl $1, %eax # ExceptionContinueSearch
__security_check_cookie:
_Init_thread_abort:
    ret
__stdio_common_vsprintf:
    movl $-1, %eax
    ret

# A static variable's guard is 0 before its initialiser, -1 during it, and 1 after it.
_Init_thread_header:
    cmpl $0, (%rcx)
    jne 1f
    movl $-1, (%rcx)
1:  ret
_Init_thread_footer:
    movl $1, (%rcx)
    ret

    .data
    .globl __security_cookie
__security_cookie:
    .quad 0

    .section .tls$, "dw"
    .globl _Init_thread_epoch
_Init_thread_epoch:
    .long 0x80000000
