// Tiers: avx512bf16
//
// BF16 with vdpbf16ps, which adds two products to each f32 and takes subnormals for zero.
// Layout: plain rows for `dot`; panel/floats.h has that of `panel`.
#include "bf16/pairs.h"
#include "common/row_kernel.h"
#include "panel/kernel.h"

namespace tb::bf16::pair_dot {

using namespace panel;

struct ByPairs : InPairs {
  using Activations = Block;
  using Operand = Block;
  static constexpr int kRuns = kFloatBlock / 2;
  static constexpr const char* kRoof = "bf16_dot";
  static constexpr const char* kInstructions = TB_BF16_DOT_INSTRUCTIONS;

  TB_INLINE static void prepare(const Block* values, Block* operands) {
    std::memcpy(operands, values, kFloatBlock * sizeof(Block));
  }

  template <int kRun>
  TB_INLINE static U32<64> weights(const uint16_t* bits, int64_t vector) {
    return pairs(bits, kRun, vector);
  }

  template <int kRun>
  TB_INLINE static Floats add(Floats sums, U32<64> weights, const Block* operands) {
    return dot_bf16(sums, weights,
                    chains::splat_four_bytes<uint32_t>(operands + int64_t{2} * kRun));
  }
};

TB_REGISTER_FLOAT_PANELS(ByPairs);

float row_dot(const Block* weights, const Block* activations, int64_t k) {
  return float_row_dot<32>(weights, activations, k,
                           [](Floats sums, const Block* w, const Block* a) {
                             return dot_bf16(sums, load<U32<64>>(w), load<U32<64>>(a));
                           });
}

constexpr tb_kernel kDot = row_kernel<Block, Block, row_dot>({
    .name = "dot",
    .summary = "row by row",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .priority = 1,
    .roof = ByPairs::kRoof,
    .instructions = ByPairs::kInstructions,
});
TB_REGISTER_KERNEL(kDot);

}  // namespace tb::bf16::pair_dot
