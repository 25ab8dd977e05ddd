/* A 64 KiB ROM, which the CPU enters 16 bytes before its end, and the RAM that it uses. */
OUTPUT_FORMAT(binary)
SECTIONS {
  page_tables = 0x200000;
  archive = 0x1000000;
  .bss 0x10000 (NOLOAD) : { *(.bss*) *(.data*) }
  .text 0xf0000 : { *(.boot) *(.text*) *(.rodata*) }
  .reset 0xffff0 : { *(.reset) . = 16; }
  /DISCARD/ : { *(*) }
}
ASSERT(SIZEOF(.reset) == 16, "the reset vector must end the ROM")
