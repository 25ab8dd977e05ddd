// AVX-512 BF16: adds vdpbf16ps. It has only the kernels that use it.
#pragma once

#include "tiers/avx512vnni.h"

#define TB_BF16_DOT_INSTRUCTIONS TB_MNEMONIC("dpbf16ps")

namespace tb::simd {

// Adds the products of the two BF16 values in each element, the upper ones first.
TB_INLINE F32<64> dot_bf16(F32<64> sums, U32<64> a, U32<64> b) {
#ifdef TB_EMULATED
  sums = fma(as<float>(a & 0xffff0000U), as<float>(b & 0xffff0000U), sums);
  return fma(as<float>(a << 16), as<float>(b << 16), sums);
#else
  return (F32<64>)_mm512_dpbf16_ps((__m512)sums, (__m512bh)a, (__m512bh)b);
#endif
}

}  // namespace tb::simd
