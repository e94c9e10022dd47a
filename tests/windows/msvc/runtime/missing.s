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
