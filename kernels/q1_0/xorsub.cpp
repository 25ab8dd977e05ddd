// Tiers: simd
//
// Q1_0 by negating under a byte mask: (a ^ mask) - mask is -a where the mask is all ones.
// Layout, overflow and registers: see signed_sums.h.
#include "q1_0/signed_sums.h"

namespace tb::q1_0::xorsub {

using namespace signed_sums;

inline I8<kWidth> xor_then_subtract(I8<kWidth> codes, const uint8_t* bits) {
  // Pinned, or the compiler may turn this into the blend that it is compared with.
  const I8<kWidth> mask = pinned(mask_of_clear_bits<kWidth>(bits));
  return (codes ^ mask) - mask;
}

constexpr tb_kernel kKernel = describe<xor_then_subtract>({
    .name = "xorsub",
    .summary = "row by row, negating under a byte mask by xor, then subtract",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q1_0::xorsub
