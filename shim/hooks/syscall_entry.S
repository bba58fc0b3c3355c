/* The hook of syscall(); syscall.c explains it. It jumps on with the caller's stack untouched. */
#include <sys/syscall.h>

    .text
    .hidden syscall_next
    .globl syscall
    .type syscall, %function
    .p2align 4
syscall:
    .cfi_startproc
#if defined(__x86_64__)
    mov syscall_next(%rip), %r11
    test %r11, %r11
    jz 1f
    cmp $(SYS_futex), %rdi
    jne 1f
    jmp *%r11
1:  sub $56, %rsp
    .cfi_adjust_cfa_offset 56
    mov %rax, 0(%rsp)
    mov %rdi, 8(%rsp)
    mov %rsi, 16(%rsp)
    mov %rdx, 24(%rsp)
    mov %rcx, 32(%rsp)
    mov %r8, 40(%rsp)
    mov %r9, 48(%rsp)
    call syscall_choose
    mov %rax, %r11
    mov 0(%rsp), %rax
    mov 8(%rsp), %rdi
    mov 16(%rsp), %rsi
    mov 24(%rsp), %rdx
    mov 32(%rsp), %rcx
    mov 40(%rsp), %r8
    mov 48(%rsp), %r9
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    jmp *%r11
#else
    adrp x16, syscall_next
    ldr x16, [x16, :lo12:syscall_next]
    cbz x16, 1f
    cmp x0, SYS_futex
    b.ne 1f
    br x16
1:  stp x29, x30, [sp, -80]!
    .cfi_def_cfa_offset 80
    .cfi_offset x30, -72
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    bl syscall_choose
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldp x29, x30, [sp], 80
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    br x16
#endif
    .cfi_endproc
    .size syscall, . - syscall

    .section .note.GNU-stack, "", %progbits
