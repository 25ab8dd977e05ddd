/* What a dot product pasted from ggml expects to find, in C or C++: the blocks under ggml's names,
 * their QK constants and tables, the conversions of scales, a few macros, and the intrinsics.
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

static inline float tb_float_of_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* The scales of MXFP4 and NVFP4, halved since kvalues_mxfp4 is doubled. */
static inline float tb_half_of_e8m0(uint8_t e) {
  return tb_float_of_bits(e > 1 ? (e - 1U) << 23 : (e + 1U) << 21);
}

static inline float tb_half_of_e4m3(uint8_t bits) {
  const uint32_t low = bits & 0x7fU;
  if (low < 8) return (float)low * 0x1p-10F;
  return bits == 0x7f ? 0 : tb_float_of_bits((low << 20) + (119U << 23));
}

#ifndef GGML_COMMON_IMPL
/* NOLINTBEGIN(readability-identifier-naming) */
static const int8_t kvalues_iq4nl[16] __attribute__((unused)) = {
    -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
static const int8_t kvalues_mxfp4[16]
    __attribute__((unused)) = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
#define kvalues_fp4 kvalues_mxfp4
/* NOLINTEND(readability-identifier-naming) */
#endif

#ifndef GGML_E8M0_TO_FP32_HALF
#define GGML_E8M0_TO_FP32_HALF(e) tb_half_of_e8m0(e)
#endif
#ifndef GGML_CPU_E8M0_TO_FP32_HALF
#define GGML_CPU_E8M0_TO_FP32_HALF(e) tb_half_of_e8m0(e)
#endif
#ifndef GGML_CPU_UE4M3_TO_FP32
#define GGML_CPU_UE4M3_TO_FP32(bits) tb_half_of_e4m3(bits)
#endif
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
#include <tierbench/blocks/iq4_nl.h>
#include <tierbench/blocks/iq4_xs.h>
#include <tierbench/blocks/mxfp4.h>
#include <tierbench/blocks/nvfp4.h>
#include <tierbench/blocks/pq2_0.h>
#include <tierbench/blocks/ptq1_0.h>
#include <tierbench/blocks/q1_0.h>
#include <tierbench/blocks/q2_0.h>
#include <tierbench/blocks/q2_k.h>
#include <tierbench/blocks/q3_k.h>
#include <tierbench/blocks/q4_0.h>
#include <tierbench/blocks/q4_1.h>
#include <tierbench/blocks/q4_k.h>
#include <tierbench/blocks/q5_0.h>
#include <tierbench/blocks/q5_1.h>
#include <tierbench/blocks/q5_k.h>
#include <tierbench/blocks/q6_k.h>
#include <tierbench/blocks/q8_0.h>
#include <tierbench/blocks/q8_1.h>
#include <tierbench/blocks/q8_k.h>
#include <tierbench/blocks/tq1_0.h>
#include <tierbench/blocks/tq2_0.h>

#endif
