// What AVX2 adds: registers of several lanes, FMA and f16 conversion.
#pragma once

#include "tiers/x86/common.h"

#define TB_FMA_INSTRUCTIONS TB_MNEMONIC("fmadd231ps")  // the form that adds to an accumulator

namespace tb::simd {

template <Register V>
TB_INLINE Vec<Element<V>, sizeof(V) / 2> low(V v) {
  using H = Vec<Element<V>, sizeof(V) / 2>;
  if constexpr (sizeof(V) == 32) {
    return (H)_mm256_castsi256_si128((__m256i)v);
  } else {
    return (H)_mm512_castsi512_si256((__m512i)v);
  }
}

template <Register V>
TB_INLINE Vec<Element<V>, sizeof(V) / 2> high(V v) {
  using H = Vec<Element<V>, sizeof(V) / 2>;
  if constexpr (sizeof(V) == 32) {
    return (H)_mm256_extracti128_si256((__m256i)v, 1);
  } else {
    return (H)_mm512_extracti64x4_epi64((__m512i)v, 1);
  }
}

template <Register V>
TB_INLINE Vec<Element<V>, 2 * sizeof(V)> concat_registers(V a, V b) {
  using Whole = Vec<Element<V>, 2 * sizeof(V)>;
  if constexpr (sizeof(V) == 16) {
    return (Whole)_mm256_inserti128_si256(_mm256_castsi128_si256((__m128i)a), (__m128i)b, 1);
  } else {
    return (Whole)_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)a), (__m256i)b, 1);
  }
}

template <int N, Register V>
TB_INLINE Vec<Element<V>, N> repeat_register(V v) {
  using Whole = Vec<Element<V>, N>;
  if constexpr (N == 32) {
    return (Whole)_mm256_broadcastsi128_si256((__m128i)v);
  } else if constexpr (sizeof(V) == 16) {
    return (Whole)_mm512_broadcast_i32x4((__m128i)v);
  } else {
    return (Whole)_mm512_broadcast_i64x4((__m256i)v);
  }
}

template <Register V>
TB_INLINE V fma(V a, V b, V c) {
  TB_RETURN_X86(V, fmadd_ps, , a, b, c)
}

// Converts the first N / 4 f16 values of a register.
template <int N, Register V>
TB_INLINE F32<N> convert_halves(V halves) {
  if constexpr (N == 16) {
    return (F32<N>)_mm_cvtph_ps((__m128i)halves);
  } else if constexpr (N == 32) {
    return (F32<N>)_mm256_cvtph_ps((__m128i)halves);
  } else {
    return (F32<N>)_mm512_cvtph_ps((__m256i)halves);
  }
}

template <int N>
TB_INLINE F32<N> load_halves_register(const void* source) {
  if constexpr (N == 16) {
    return convert_halves<N>((U16<16>)_mm_loadl_epi64(static_cast<const __m128i*>(source)));
  } else {
    return convert_halves<N>(load<U16<N / 2>>(source));
  }
}

template <int N>
TB_INLINE I32<N> load_signed_bytes_register(const int8_t* source) {
  if constexpr (N == 32) {
    return (I32<N>)_mm256_cvtepi8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(source)));
  } else {
    return (I32<N>)_mm512_cvtepi8_epi32((__m128i)load<I8<16>>(source));
  }
}

template <int N>
TB_INLINE F32<N> splat_half_register(Half half) {
  return convert_halves<N>(splat<U16<N == 64 ? 32 : 16>>(half.bits));
}

// Of eight floats.
TB_INLINE U16<16> round_to_halves(const float* values) {
  return (U16<16>)_mm256_cvtps_ph((__m256)load<F32<32>>(values), _MM_FROUND_TO_NEAREST_INT);
}

// The f16 that opens 16 readable bytes. Converting its neighbours too makes this one instruction.
TB_INLINE float leading_half(const void* source) {
  return convert_halves<32>(load<U16<16>>(source))[0];
}

}  // namespace tb::simd
