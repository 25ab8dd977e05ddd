// Tiers: simd
//
// PTQ1_0 with the reference's bits, in 128-bit vectors on every tier. Digits are decoded in bytes.
// Layout: plain rows.
// Overflow: an int16 takes the 32 products of a sub-block, each at most 2 * 128.
// Registers: four integer sums, the total, four temporaries; the rest hold constants.
#include <array>

#include "common/base_three.h"
#include "common/row_kernel.h"
#include "ptq1_0/reference_order.h"

namespace tb::ptq1_0::exact_bytes {

using namespace simd;

TB_INLINE I32<16> integer_sums(const Block& w, const q8_0::Block* a) {
  Fractions<Block, 16> fractions(w);
  I32<16> sums[kSubBlocks];
  unroll<kSubBlocks>([&](auto sub) {
    PartialSums<16> partial{};
    unroll<2>([&](auto half) {
      const auto digits =
          leading_digits(fractions.template read<16, 32 * decltype(sub)::value + 16 * half>());
      partial = add_digit_products(partial, digits, load<I8<16>>(a[sub].codes + 16 * half));
    });
    sums[sub] = widen(partial);
  });
  return sum_each(sums);
}

TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  return dot_in_reference_order(w, a, k, [](const Block& block, const q8_0::Block* codes) {
    return integer_sums(block, codes);
  });
}

// The tier's instructions, with every ":256" or ":512" replaced by ":128".
constexpr auto kInstructions = [] {
  auto text = std::to_array(TB_SIGNED_DOT_INSTRUCTIONS);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':') std::copy_n("128", 3, &text[i + 1]);
  }
  return text;
}();

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "exact-bytes",
    .summary = "128-bit vectors, digits in bytes, the reference's float order",
    .source = __FILE__,
    .exactness = TB_EXACT,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .roof = kProductsRoof,
    .instructions = kInstructions.data(),
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::ptq1_0::exact_bytes
