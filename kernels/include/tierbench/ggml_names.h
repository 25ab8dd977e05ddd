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

/* The blocks that come with this header. For any other, include <tierbench/blocks/FORMAT.h>. */
#include <tierbench/blocks/pq2_0.h>
#include <tierbench/blocks/ptq1_0.h>
#include <tierbench/blocks/q1_0.h>
#include <tierbench/blocks/q2_0.h>
#include <tierbench/blocks/q3_k.h>
#include <tierbench/blocks/q4_0.h>
#include <tierbench/blocks/q4_k.h>
#include <tierbench/blocks/q5_k.h>
#include <tierbench/blocks/q6_k.h>
#include <tierbench/blocks/q8_0.h>
#include <tierbench/blocks/q8_k.h>
#include <tierbench/blocks/tq1_0.h>
#include <tierbench/blocks/tq2_0.h>

#endif
