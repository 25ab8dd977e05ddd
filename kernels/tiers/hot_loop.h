// What keeps the compiler from spoiling a kernel's inner loop.
#pragma once

// Marks a function that holds an inner loop. It gets the registers to itself, and its lambdas are
// inlined early enough for the arrays that they capture to become registers.
#ifdef TB_EMULATED
#define TB_HOT_LOOP
#else
#define TB_HOT_LOOP [[gnu::noinline, gnu::flatten]]
#endif
