// Tiers: simd
//
// The classic row-by-row Q4_0 kernel. Q8_0 stores no sums, so where codes must be unsigned their
// bias leaves by a second product, with eights. That is no longer than the sign method, and it
// takes an activation of -128.
// Layout: plain rows.
// Overflow: two products of at most 15 * 128 fit the int16 of vpmaddubsw.
// Registers: two accumulators, four constants and four temporaries.
#include "common/q8_0_vectors.h"
#include "common/row_kernel.h"
#include "formats/q4_0.h"
#include "tiers/group_dot.h"
#include "tiers/partial_sums.h"

namespace tb::q4_0::dot {

using namespace simd;

template <int N>
TB_INLINE auto products(const Block* w, const q8_0::Block* a) {
  const U32<N> bytes = per_block<N>([&](int b) { return repeat<32>(load<U32<16>>(w[b].nibbles)); });
  const U8<N> codes = as<uint8_t>(bytes >> generate<U32<N>>([](int i) { return i & 4; })) & 15;
  const I8<N> activations = codes_of<N>(a);
  if constexpr (kCheapSignedDot) {
    return add_dot(ChunkSums{}, as<int8_t>(codes) - 8, activations);
  } else {
    const PartialSums<N> biased = add_products(PartialSums<N>{}, codes, activations);
    const PartialSums<N> bias = add_products(PartialSums<N>{}, splat<U8<N>>(8), activations);
    return widen(fold_to<kRegisterBytes>(biased - bias));
  }
}

template <int N>
using Sums = F32<std::min(N, kRegisterBytes)>;

template <int N>
TB_INLINE Sums<N> add_blocks(Sums<N> sums, const Block* w, const q8_0::Block* a) {
  const auto scale = [&](int b) { return leading_half(w + b) * leading_half(a + b); };
  if constexpr (N == 32) {
    return fma(splat<Sums<N>>(scale(0)), to_floats(products<N>(w, a)), sums);
  } else {
    return fma(per_block<N>([&](int b) { return splat<F32<32>>(scale(b)); }),
               to_floats(products<N>(w, a)), sums);
  }
}

float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  constexpr int64_t kStep = kWidth / Block::kElements;
  const int64_t blocks = k / Block::kElements;
  Sums<kWidth> sums[2] = {};  // two chains, because a block is shorter than an FMA's latency
  int64_t b = 0;
  for (; b + 2 * kStep <= blocks; b += 2 * kStep) {
    sums[0] = add_blocks<kWidth>(sums[0], w + b, a + b);
    sums[1] = add_blocks<kWidth>(sums[1], w + b + kStep, a + b + kStep);
  }
  Sums<32> rest = fold_to<32>(sums[0] + sums[1]);
  for (; b < blocks; ++b) rest = add_blocks<32>(rest, w + b, a + b);
  return sum(rest);
}

using Codes = std::conditional_t<kCheapSignedDot, I8<kWidth>, U8<kWidth>>;

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "dot",
    .summary = "row by row",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .priority = 1,
    .roof = kDotRoof<Codes>,
    .instructions = kDotInstructions<Codes>,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q4_0::dot
