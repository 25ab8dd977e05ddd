// Tiers: simd
//
// The classic row-by-row TQ2_0 kernel. A byte's second and fourth codes are masked where they
// stand, and their sums divided by four once per block.
// Layout: plain rows.
// Overflow: an int16 takes eight products of at most 12 * 128, or sixteen of 3 * 128.
// Registers: one accumulator, two integer sums, three constants and three temporaries.
#include "common/row_kernel.h"
#include "common/ternary_sums.h"
#include "formats/tq2_0.h"
#include "tiers/hot_loop.h"

namespace tb::tq2_0::dot {

using namespace simd;

TB_HOT_LOOP float row_dot(const Block* w, const q8_k::Block* a, int64_t k) {
  F32<32> total{};
  for (const Block* const end = w + k / Block::kElements; w != end; ++w, ++a) {
    PartialSums<kWidth> sums[2] = {};  // of the codes, and of four times the codes
    unroll<Block::kElements / kWidth>([&](auto i) {
      constexpr int kByte = i / 4 * kWidth;
      constexpr int kCode = i % 4;
      const auto nibbles = load<U16<kWidth>>(w->codes + kByte) >> (kCode / 2 * 4);
      const auto codes = as<uint8_t>(nibbles) & uint8_t{kCode % 2 == 0 ? 3 : 12};
      const auto activations = per_block<kWidth>(
          [&](int b) { return load<I8<32>>(a->codes + 4 * kByte + 128 * b + 32 * kCode); });
      sums[kCode % 2] = add_products(sums[kCode % 2], codes, activations);
    });
    total = add_ternary_block(total, sums[0] + (sums[1] >> 2), w->scale, *a);
  }
  return sum(total);
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_k::Block, row_dot>({
    .name = "dot",
    .summary = "row by row",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .priority = 1,
    .roof = kProductsRoof,
    .instructions = kProductsInstructions,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::tq2_0::dot
