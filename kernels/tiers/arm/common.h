// Operations that every AArch64 tier has.
#pragma once

#include "tiers/arm/intrinsics.h"
#include "tiers/lanes.h"

#define TB_LOOKUP_INSTRUCTIONS "tbl"
#define TB_MULTIPLY_INSTRUCTIONS "fmul"
#define TB_FMA_INSTRUCTIONS "fmla"
#define TB_MADD_BYTES_INSTRUCTIONS "smull"
#define TB_ADD_MADD_WORDS_INSTRUCTIONS "smull"

namespace tb::simd {

template <Register V, Register Index>
TB_INLINE V lookup(V table, Index index) {
  return (V)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)index);
}

// Both operands are read as signed.
template <Register U, Register S>
TB_INLINE I16<16> madd_bytes(U unsigned_bytes, S signed_bytes) {
  const auto a = (int8x16_t)unsigned_bytes;
  const auto b = (int8x16_t)signed_bytes;
  return (I16<16>)vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
}

template <Register V>
TB_INLINE I32<16> madd_words(V x, V y) {
  const auto a = (int16x8_t)x;
  const auto b = (int16x8_t)y;
  return (I32<16>)vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}

template <Register Sums, Register V>
TB_INLINE Sums add_madd_words(Sums sums, V a, V b) {
  return sums + madd_words(a, b);
}

template <Register V>
TB_INLINE V interleave_low(V a, V b) {
  if constexpr (sizeof(a[0]) == 1) {
    return (V)vzip1q_u8((uint8x16_t)a, (uint8x16_t)b);
  } else if constexpr (sizeof(a[0]) == 2) {
    return (V)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
  } else if constexpr (sizeof(a[0]) == 4) {
    return (V)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b);
  } else {
    return (V)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
  }
}

template <Register V>
TB_INLINE V interleave_high(V a, V b) {
  if constexpr (sizeof(a[0]) == 1) {
    return (V)vzip2q_u8((uint8x16_t)a, (uint8x16_t)b);
  } else if constexpr (sizeof(a[0]) == 2) {
    return (V)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
  } else if constexpr (sizeof(a[0]) == 4) {
    return (V)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b);
  } else {
    return (V)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
  }
}

// Signed elements of half the size, saturated: those of `a`, then those of `b`.
template <Register V>
TB_INLINE auto narrow(V a, V b) {
  if constexpr (sizeof(a[0]) == 2) {
    return (I8<16>)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b);
  } else {
    return (I16<16>)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
  }
}

template <Register V>
TB_INLINE V min(V a, V b) {
  if constexpr (std::is_same_v<Element<V>, float>) {
    return (V)vminq_f32((float32x4_t)a, (float32x4_t)b);
  } else {
    return a < b ? a : b;
  }
}

template <Register V>
TB_INLINE V max(V a, V b) {
  if constexpr (std::is_same_v<Element<V>, float>) {
    return (V)vmaxq_f32((float32x4_t)a, (float32x4_t)b);
  } else {
    return a > b ? a : b;
  }
}

TB_INLINE F32<16> abs(F32<16> v) { return (F32<16>)vabsq_f32((float32x4_t)v); }

TB_INLINE U8<16> abs(I8<16> v) { return (U8<16>)vabsq_s8((int8x16_t)v); }

// Adds the products of a's two halves with b's: a0 b0, a0 b1, a1 b0, a1 b1. Only on i8mm.
template <Register V>
TB_INLINE I32<16> matrix_dot(I32<16> sums, V a, V b) {
  return (I32<16>)vmmlaq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
}

TB_INLINE I32<16> round_even(F32<16> v) { return (I32<16>)vcvtnq_s32_f32((float32x4_t)v); }

TB_INLINE F32<16> fma(F32<16> a, F32<16> b, F32<16> c) {
  return (F32<16>)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

template <int N>
TB_INLINE F32<N> load_halves_register(const void* source) {
  float16x4_t halves;
  std::memcpy(&halves, source, sizeof halves);
  return (F32<N>)vcvt_f32_f16(halves);
}

template <int N>
TB_INLINE F32<N> splat_half_register(Half half) {
  return (F32<N>)vcvt_f32_f16((float16x4_t)vdup_n_u16(half.bits));
}

TB_INLINE U16<16> round_to_halves(const float* values) {
  return (U16<16>)vcvt_high_f16_f32(vcvt_f16_f32(vld1q_f32(values)), vld1q_f32(values + 4));
}

TB_INLINE float leading_half(const void* source) { return load_halves_register<16>(source)[0]; }

}  // namespace tb::simd
