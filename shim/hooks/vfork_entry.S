/* The hook of vfork(); vfork.c explains it. It leaves nothing on the stack across the real call. */
    .text
    .globl vfork
    .type vfork, %function
    .p2align 4
vfork:
    .cfi_startproc
#if defined(__x86_64__)
    mov (%rsp), %rdi
    push %rdi
    .cfi_adjust_cfa_offset 8
    call vfork_before
    pop %rdi
    .cfi_adjust_cfa_offset -8
    test %rdx, %rdx
    jnz 1f
    jmp *%rax
1:  pop %rdi
    .cfi_adjust_cfa_offset -8
    .cfi_undefined %rip
    call *%rax
    mov %eax, %edi
    call vfork_after
    push %rdx
    ret
#else
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -8
    mov x0, x30
    bl vfork_before
    ldp x29, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    mov x16, x0
    cbnz x1, 1f
    br x16
1:  .cfi_undefined x30
    blr x16
    bl vfork_after
    ret x1
#endif
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", %progbits
