// Signed by signed bytes where one operand must be unsigned: |w| times a with w's sign.
// Negating -128 gives -128, so `a` must not hold it.
#pragma once

#include "tiers/x86/common.h"

#define TB_SIGNED_DOT_INSTRUCTIONS TB_DOT_INSTRUCTIONS

namespace tb::simd {

inline constexpr bool kExactSignedDot = false;

template <Register Sums, Register V>
TB_INLINE Sums dot_signed(Sums sums, V w, V a) {
  return dot_unsigned(sums, abs(w), apply_signs(a, w));
}

}  // namespace tb::simd
