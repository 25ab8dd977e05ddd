/* Routines for reachable_code_test.cpp, which finds them through the section `routines`. */
#include <stdlib.h>

#ifdef __x86_64__
#define FOREIGN __asm__ volatile(".byte 0x62, 0xf2, 0x6d, 0x28, 0x50, 0xd9") /* vpdpbusd */
#define FOREIGN_BYTES ".byte 0x62, 0xf2, 0x6d, 0x28, 0x50, 0xd9, 0xc3, 0"
#else
#define FOREIGN __asm__ volatile(".inst 0x4e9f9441") /* sdot */
#define FOREIGN_BYTES ".word 0x4e9f9441, 0xd65f03c0"
#endif
#define ROUTINE(name) __attribute__((noinline)) static int name(int x, int* out)

typedef int (*Routine)(int, int*);

/* clang-format off */
ROUTINE(never_returns) { *out = x; abort(); }
ROUTINE(guilty) { FOREIGN; return x + *out; }
ROUTINE(clean) { return 3 * x + *out; }

ROUTINE(in_a_tail) { return x % 2 ? guilty(x, out) + 1 : 0; }
ROUTINE(by_a_tail_call) { return guilty(x + 1, out); }

#define SWITCH(last)                                                                      \
  switch (x) {                                                                            \
    case 0: out[3] = 7; break;   case 1: out[1] *= 5; break;  case 2: out[9] ^= 3; break; \
    case 3: out[2] -= 11; break; case 4: out[7] /= 3; break;  case 5: out[5] <<= 2; break;\
    case 6: out[4] |= 8; break;  case 7: out[6] %= 9; break;  case 8: out[8] >>= 1; break;\
    case 9: out[0] += 99; break; case 10: out[10] = x; break; case 11: last; break;       \
  }                                                                                       \
  return 0;
ROUTINE(clean_switch) { SWITCH(out[11] = 1) }
ROUTINE(in_a_switch) { SWITCH(FOREIGN) }

static const Routine guilty_table[] = {clean, guilty};
static const Routine clean_table[] = {clean, clean_switch};
ROUTINE(by_a_table) { return guilty_table[x & 1](x, out) + 1; }
ROUTINE(by_a_clean_table) { return clean_table[x & 1](x, out) + 1; }

ROUTINE(by_a_pointer) { Routine volatile chosen = guilty; return chosen(x, out) + 1; }

static Routine volatile chosen_at_load;
__attribute__((constructor)) static void choose(void) { chosen_at_load = guilty; }
ROUTINE(by_a_constructor) { return chosen_at_load(x, out) + 1; }

__asm__(".pushsection .text\n.balign 8\ndata_in_text: " FOREIGN_BYTES "\n.popsection");
extern const char data_in_text[] __attribute__((visibility("hidden")));
ROUTINE(reads_text) { Routine volatile next = clean; return next(data_in_text[x & 7], out); }

#ifdef __x86_64__
ROUTINE(calls_libgcc) { __builtin_cpu_init(); return x + *out; }
#else
ROUTINE(calls_libgcc) { return __atomic_fetch_add(out, x, __ATOMIC_SEQ_CST); }
#endif

#define SCALED(name, factor, ...)                                          \
  ROUTINE(name) {                                                          \
    static const int table[] = {__VA_ARGS__};                              \
    return (int)(*(volatile int*)out * factor) + table[x & 3];             \
  }
SCALED(scaled, 1.2345678, 1, 20, 3, 4)
SCALED(scaled_again, 1.2345678, 1, 20, 3, 4)
SCALED(other_constant, 1.2345679, 1, 20, 3, 4)
SCALED(other_table, 1.2345678, 1, 20, 3, 5)

__attribute__((used, section("routines"))) static const Routine listed[] = {
    in_a_tail, by_a_tail_call, in_a_switch, by_a_table, by_a_pointer, by_a_constructor,
    never_returns, clean, clean_switch, by_a_clean_table, reads_text, calls_libgcc,
    scaled, scaled_again, other_constant, other_table};
/* clang-format on */
