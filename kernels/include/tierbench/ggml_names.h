/* What a dot product pasted from ggml expects to find, in C or C++: the blocks under ggml's names,
 * their QK constants, the f16 conversions, a few macros, and the intrinsics.
 *
 * Nothing includes this header for you, so a file with definitions of its own leaves it out. After
 * ggml's own headers, it adds only the macros that are still missing.
 */
#ifndef TIERBENCH_GGML_NAMES_H
#define TIERBENCH_GGML_NAMES_H

#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

static inline float tb_half_to_float(uint16_t half) {
#if defined(__F16C__)
  return _cvtsh_ss(half);
#elif defined(__aarch64__)
  __fp16 value;
  memcpy(&value, &half, sizeof value);
  return value;
#else
  const uint32_t magnitude = half & 0x7fffU;
  uint32_t bits = (magnitude << 13) + (magnitude < 0x7c00U ? 112U << 23 : 224U << 23);
  float value;
  memcpy(&value, &bits, sizeof value);
  if (magnitude < 0x400U) value = (float)magnitude * 0x1p-24F;
  return half & 0x8000U ? -value : value;
#endif
}

#ifndef GGML_FP16_TO_FP32
#define GGML_FP16_TO_FP32(half) tb_half_to_float(half)
#endif
#ifndef GGML_CPU_FP16_TO_FP32
#define GGML_CPU_FP16_TO_FP32(half) tb_half_to_float(half)
#endif
#ifndef GGML_RESTRICT
#define GGML_RESTRICT __restrict__
#endif
#ifndef GGML_UNUSED
#define GGML_UNUSED(x) (void)(x)
#endif
#ifndef UNUSED
#define UNUSED GGML_UNUSED
#endif
#ifndef GGML_ASSERT
#define GGML_ASSERT(condition) ((condition) ? (void)0 : abort())
#endif
#ifndef MM256_SET_M128I
#define MM256_SET_M128I(high, low) _mm256_set_m128i(high, low)
#endif

/* ggml-common.h defines this once it has declared the blocks. `tierbench new` quotes the paragraphs
 * below, so each block stands in one of its own. */
#ifndef GGML_COMMON_DECL

typedef uint16_t ggml_half;
typedef uint16_t ggml_fp16_t;

#define QK_K 256
#define K_SCALE_SIZE 12

#define QK8_0 32
typedef struct {
  ggml_half d;
  int8_t qs[QK8_0];
} block_q8_0;

#define QK4_0 32
typedef struct {
  ggml_half d;
  uint8_t qs[QK4_0 / 2];  // value + 8; elements i and i + 16 in the low and high nibble
} block_q4_0;

#define QK1_0 128
typedef struct {
  ggml_half d;
  uint8_t qs[QK1_0 / 8];  // a set bit is +1 and a clear bit -1, the lowest bit first
} block_q1_0;

#define QK2_0 64
typedef struct {
  ggml_half d;
  uint8_t qs[QK2_0 / 4];  // value + 1 in two bits, the lowest bits first
} block_q2_0;

#define QK_PQ2_0 128
typedef struct {
  ggml_half d;
  uint8_t qs[QK_PQ2_0 / 4];  // value + 1 in two bits, the lowest bits first
} block_pq2_0;

#define QK_PTQ1_0 128
typedef struct {
  uint8_t qs[24];  // five base-3 digits a byte, in runs of 16 and 8 bytes
  uint8_t qh[2];   // four digits a byte
  ggml_half d;
} block_ptq1_0;

typedef struct {
  uint8_t qs[48];  // five base-3 digits a byte, in runs of 32 and 16 bytes
  uint8_t qh[4];   // four digits a byte
  ggml_half d;
} block_tq1_0;

typedef struct {
  uint8_t qs[QK_K / 4];  // value + 1 in two bits; a byte's elements are 32 apart
  ggml_half d;
} block_tq2_0;

typedef struct {
  uint8_t hmask[QK_K / 8];  // bit 2 of value + 4; a byte's elements are 32 apart
  uint8_t qs[QK_K / 4];     // bits 0 and 1, likewise
  uint8_t scales[12];       // scale + 32 in six bits, for each 16 elements
  ggml_half d;
} block_q3_K;

typedef struct {
  ggml_half d;                   // multiplies the scales
  ggml_half dmin;                // multiplies the mins, which are subtracted
  uint8_t scales[K_SCALE_SIZE];  // a 6-bit scale and a 6-bit min for each 32 elements
  uint8_t qs[QK_K / 2];          // unsigned nibbles; a byte's elements are 32 apart
} block_q4_K;

typedef struct {
  ggml_half d;                   // multiplies the scales
  ggml_half dmin;                // multiplies the mins, which are subtracted
  uint8_t scales[K_SCALE_SIZE];  // a 6-bit scale and a 6-bit min for each 32 elements
  uint8_t qh[QK_K / 8];          // bit 4 of the value; a byte's elements are 32 apart
  uint8_t qs[QK_K / 2];          // bits 0 to 3, likewise
} block_q5_K;

typedef struct {
  uint8_t ql[QK_K / 2];      // bits 0 to 3 of value + 32; a byte's elements are 64 apart
  uint8_t qh[QK_K / 4];      // bits 4 and 5; a byte's elements are 32 apart
  int8_t scales[QK_K / 16];  // one for each 16 elements
  ggml_half d;
} block_q6_K;

typedef struct {
  float d;
  int8_t qs[QK_K];
  int16_t bsums[QK_K / 16];  // the sum of each 16 of qs
} block_q8_K;

#endif

#endif
