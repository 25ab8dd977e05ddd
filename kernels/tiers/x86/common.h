// Operations that every x86 tier has. The tier's header defines TB_MNEMONIC first.
#pragma once

#include "tiers/lanes.h"
#include "tiers/x86/intrinsics.h"

#define TB_LOOKUP_INSTRUCTIONS TB_MNEMONIC("pshufb")
#define TB_MULTIPLY_INSTRUCTIONS TB_MNEMONIC("mulps")
#define TB_MADD_BYTES_INSTRUCTIONS TB_MNEMONIC("pmaddubsw")

namespace tb::simd {

template <Register V, Register Index>
TB_INLINE V lookup(V table, Index index) {
  TB_RETURN_X86(V, shuffle_epi8, i, table, index)
}

template <Register U, Register S>
TB_INLINE I16<sizeof(U)> madd_bytes(U unsigned_bytes, S signed_bytes) {
  TB_RETURN_X86(I16<sizeof(U)>, maddubs_epi16, i, unsigned_bytes, signed_bytes)
}

template <Register V>
TB_INLINE I32<sizeof(V)> madd_words(V a, V b) {
  TB_RETURN_X86(I32<sizeof(V)>, madd_epi16, i, a, b)
}

template <Register V>
TB_INLINE V interleave_low(V a, V b) {
  if constexpr (sizeof(a[0]) == 1) {
    TB_RETURN_X86(V, unpacklo_epi8, i, a, b)
  } else if constexpr (sizeof(a[0]) == 2) {
    TB_RETURN_X86(V, unpacklo_epi16, i, a, b)
  } else if constexpr (sizeof(a[0]) == 4) {
    TB_RETURN_X86(V, unpacklo_epi32, i, a, b)
  } else {
    TB_RETURN_X86(V, unpacklo_epi64, i, a, b)
  }
}

template <Register V>
TB_INLINE V interleave_high(V a, V b) {
  if constexpr (sizeof(a[0]) == 1) {
    TB_RETURN_X86(V, unpackhi_epi8, i, a, b)
  } else if constexpr (sizeof(a[0]) == 2) {
    TB_RETURN_X86(V, unpackhi_epi16, i, a, b)
  } else if constexpr (sizeof(a[0]) == 4) {
    TB_RETURN_X86(V, unpackhi_epi32, i, a, b)
  } else {
    TB_RETURN_X86(V, unpackhi_epi64, i, a, b)
  }
}

// Signed elements of half the size, saturated: in each lane those of `a`, then those of `b`.
template <Register V>
TB_INLINE auto narrow(V a, V b) {
  if constexpr (sizeof(a[0]) == 2) {
    TB_RETURN_X86(I8<sizeof(V)>, packs_epi16, i, a, b)
  } else {
    TB_RETURN_X86(I16<sizeof(V)>, packs_epi32, i, a, b)
  }
}

template <Register V>
TB_INLINE V min(V a, V b) {
  if constexpr (std::is_same_v<Element<V>, float>) {
    TB_RETURN_X86(V, min_ps, , a, b)
  } else {
    return a < b ? a : b;
  }
}

template <Register V>
TB_INLINE V max(V a, V b) {
  if constexpr (std::is_same_v<Element<V>, float>) {
    TB_RETURN_X86(V, max_ps, , a, b)
  } else {
    return a > b ? a : b;
  }
}

// Of floats, or of signed bytes as unsigned ones.
template <Register V>
TB_INLINE auto abs(V v) {
  if constexpr (std::is_same_v<Element<V>, float>) {
    return as<float>(as<int32_t>(v) & 0x7fffffff);
  } else {
    static_assert(sizeof(v[0]) == 1);
    TB_RETURN_X86(U8<sizeof(V)>, abs_epi8, i, v)
  }
}

template <Register V>
TB_INLINE I32<sizeof(V)> round_even(V v) {
  TB_RETURN_X86(I32<sizeof(V)>, cvtps_epi32, , v)
}

// Negates the bytes whose `signs` are negative. Where a sign is zero the result is unspecified.
template <Register V>
TB_INLINE V apply_signs(V v, V signs) {
  if constexpr (sizeof(V) == 16) {
    return (V)_mm_sign_epi8((__m128i)v, (__m128i)signs);
  } else if constexpr (sizeof(V) == 32) {
    return (V)_mm256_sign_epi8((__m256i)v, (__m256i)signs);
  } else {
    // There is no 512-bit vpsignb.
    return (V)_mm512_mask_sub_epi8((__m512i)v, _mm512_movepi8_mask((__m512i)signs),
                                   _mm512_setzero_si512(), (__m512i)v);
  }
}

}  // namespace tb::simd
