/* See deferred.h. Each stub jumps through a slot, which its first call fills. */
#if defined __x86_64__ && !defined __ILP32__
#include <cet.h>

.macro deferred library, name
    .lcomm slot_\name, 8
    .section .rodata.str1.1, "aMS", @progbits, 1
2:  .asciz "\library"
3:  .asciz "\name"
    .text
    .globl \name
    .hidden \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    cmpq $0, slot_\name(%rip)
    jne 1f
    lea 2b(%rip), %r10
    lea 3b(%rip), %r11
    call find
    mov %r11, slot_\name(%rip)
1:  jmp *slot_\name(%rip)
    .cfi_endproc
    .size \name, . - \name
.endm

/* From the library in r10 and the name in r11 to the function in r11, keeping every argument. */
    .text
find:
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9, rbp
    push %\register
    .endr
    sub $128, %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr
    mov %r10, %rdi
    mov %r11, %rsi
    call deferred_find@PLT
    mov %rax, %r11
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
    .endr
    add $128, %rsp
    .irp register, rbp, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .endr
    ret

#include "deferred.inc"
#endif

    .section .note.GNU-stack, "", %progbits
