// Tiers: simd
//
// Q1_0 by blending +a and -a under the weights' bits, which AVX-512 takes as a mask register.
// Layout, overflow and registers: see signed_sums.h.
#include "q1_0/signed_sums.h"

namespace tb::q1_0::blend {

using namespace signed_sums;

inline I8<kWidth> blend_with_negated(I8<kWidth> codes, const uint8_t* bits) {
  // Pinned, or Clang turns this into the xor and subtraction that it is compared with.
  return blend_by_bits(bits, codes, pinned(I8<kWidth>{} - codes));
}

constexpr tb_kernel kKernel = describe<blend_with_negated>({
    .name = "blend",
    .summary = "row by row, blending +a and -a under a bit mask",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q1_0::blend
