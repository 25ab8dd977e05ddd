// Takes the CPU from reset to long mode with AVX-512 enabled, and calls start_program(). Everything
// runs in ring 0. There are no exception handlers: a fault stops Bochs, whose log names it.

#define CODE32 0x08
#define CODE64 0x10
#define DATA 0x18  // SYSCALL takes the selector after CODE64 for the stack
#define PML4 0x1000
#define PDPT 0x2000
#define DIRECTORY 0x3000
#define PRESENT_WRITABLE 3
#define STACK_TOP 0x90000

// Fills `count` page-table entries with consecutive pages.
.macro fill_table table, first_page, count
  mov $\table, %edi
  mov $\first_page + PRESENT_WRITABLE, %eax
  mov $\count, %ecx
1:
  mov %eax, (%edi)
  movl $0, 4(%edi)
  add $8, %edi
  add $0x1000, %eax
  loop 1b
.endm

.macro write_msr number, high, low
  mov $\number, %ecx
  mov $\high, %edx
  mov $\low, %eax
  wrmsr
.endm

.section .reset, "ax"
.code16
  ljmp $0xf000, $0

.section .boot, "ax"
real_mode:
  lgdtl %cs:descriptor_table - real_mode
  mov $0x11, %eax  // protection on, caches on
  mov %eax, %cr0
  ljmpl $CODE32, $protected_mode

.code32
protected_mode:
  mov $DATA, %eax
  mov %eax, %ds
  mov %eax, %es
  mov %eax, %ss
  // The first GiB maps to itself, in small pages so that any one can become a guard.
  fill_table PML4, PDPT, 1
  fill_table PDPT, DIRECTORY, 1
  fill_table DIRECTORY, page_tables, 512
  fill_table page_tables, 0, 512*512
  mov $PML4, %eax
  mov %eax, %cr3
  mov $0x40620, %eax  // PAE, OSFXSR, OSXMMEXCPT, OSXSAVE
  mov %eax, %cr4
  write_msr 0xc0000080, 0, 0x101  // EFER: long mode, SYSCALL
  write_msr 0xc0000081, CODE64, 0  // STAR
  write_msr 0xc0000082, 0, system_call_entry  // LSTAR
  mov $0x80010033, %eax  // paging, read-only pages even in ring 0, a native FPU
  mov %eax, %cr0
  ljmp $CODE64, $long_mode

.code64
long_mode:
  xor %ecx, %ecx
  xor %edx, %edx
  mov $0xe7, %eax  // XCR0: x87, SSE, AVX and AVX-512
  xsetbv
  fninit
  mov $STACK_TOP, %esp
  call start_program

// Calls system_call(number, arguments) on our own stack, and keeps every register but RAX.
system_call_entry:
  mov %rsp, STACK_TOP
  mov $STACK_TOP, %esp
.irp register, rcx, r11, r9, r8, r10, rdx, rsi, rdi
  push %\register
.endr
  mov %rax, %rdi
  mov %rsp, %rsi
  call system_call
.irp register, rdi, rsi, rdx, r10, r8, r9
  pop %\register
.endr
  popfq
  pop %rcx
  mov STACK_TOP, %rsp
  jmp *%rcx

// A compiler may call these two even in freestanding code.
.global memcpy, memset
memcpy:
  mov %rdi, %rax
  mov %rdx, %rcx
  rep movsb
  ret
memset:
  push %rdi
  mov %esi, %eax
  mov %rdx, %rcx
  rep stosb
  pop %rax
  ret

// They are marked as accessed already, because the CPU cannot write to the ROM.
.balign 8
descriptors:
  .quad 0, 0x00cf9b000000ffff, 0x00af9b000000ffff, 0x00cf93000000ffff
descriptor_table:
  .word descriptor_table - descriptors - 1
  .long descriptors

.section .note.GNU-stack, "", @progbits
