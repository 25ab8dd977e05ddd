// Tiers: avx512bf16
#include "roofs/chains.h"

namespace tb::roofs::bf16_pairs {

using namespace simd;

TB_INLINE F32<64> bf16_dot(F32<64> sums, Bytes w, Bytes a) {
  return dot_bf16(sums, as<uint32_t>(w), as<uint32_t>(a));
}

TB_REGISTER_SEQUENCE("bf16_dot", bf16_dot, 32);

}  // namespace tb::roofs::bf16_pairs
