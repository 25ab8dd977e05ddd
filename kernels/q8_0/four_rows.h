// What `r4`, `rows4` and `r4-split` share: four rows times one token. They differ only in their
// Group, which says where the codes and scales of four rows lie.
//
// Overflow: two products of at most 128 * 127 fit the int16 of vpmaddubsw.
// Registers: four accumulators, the activations with their magnitudes and scale, three temporaries.
#pragma once

#include "common/panels.h"
#include "common/q8_0_vectors.h"
#include "tiers/group_sums.h"

namespace tb::q8_0::four_rows {

using namespace simd;

// Four independent chains hide the latency of an FMA.
inline constexpr int kRows = 4;

// As scales_of. Two blocks are converted together, which saves 512-bit tiers two shuffles.
template <int N>
TB_INLINE F32<N> block_scales(const Block* blocks, int stride = 1) {
  if constexpr (N == 32) {
    return scales_of<N>(blocks, stride);
  } else {
    const auto halves = lookup(concat(load<U8<16>>(blocks), load<U8<16>>(blocks + stride)),
                               generate<U8<N / 2>>([](int i) { return i % 2; }));
    return load_halves<N>(&halves);
  }
}

// A Group of whole blocks. Those of one row lie kStride blocks apart.
template <int kStride>
struct BlockGroup {
  const Block* rows[kRows];

  template <int N, int kRow>
  TB_INLINE I8<N> codes(int64_t block) const {
    return codes_of<N>(rows[kRow] + block * kStride, kStride);
  }

  template <int N, int kRow>
  TB_INLINE F32<N> scales_times(int64_t block, F32<N> factors) const {
    return block_scales<N>(rows[kRow] + block * kStride, kStride) * factors;
  }
};

// Plain rows from `first` on. Past the end of the product, its last row stands in.
TB_INLINE BlockGroup<1> plain_group(const tb_product& p, int64_t first) {
  const auto row = [&](int i) {
    return static_cast<const Block*>(p.weights) +
           std::min(first + i, p.row_end - 1) * (p.k / Block::kElements);
  };
  return {{row(0), row(1), row(2), row(3)}};
}

template <int N, class Group>
TB_INLINE void add_blocks(F32<N> (&sums)[kRows], const Group& group, const Block* a,
                          int64_t block) {
  const I8<N> codes = codes_of<N>(a + block);
  const F32<N> scales = block_scales<N>(a + block);
  unroll<kRows>([&](auto row) {
    // The weights take the activations' signs, so the rows share one set of magnitudes.
    const I32<N> products = dot_signed(I32<N>{}, codes, group.template codes<N, row>(block));
    sums[row] =
        fma(group.template scales_times<N, row>(block, scales), to_floats(products), sums[row]);
  });
}

template <class Group>
TB_INLINE void multiply_group(const tb_product& p, const Group& group, int64_t row, int64_t token) {
  constexpr int kStep = kWidth / Block::kElements;
  const auto* a = static_cast<const Block*>(p.tokens.quantized[token]);
  const int64_t blocks = p.k / Block::kElements;
  F32<kWidth> sums[kRows] = {};
  for (int64_t b = 0; b + kStep <= blocks; b += kStep) add_blocks<kWidth>(sums, group, a, b);
  F32<16> folded[kRows];
  unroll<kRows>([&](auto r) { folded[r] = fold_to<16>(sums[r]); });
  if (blocks % kStep != 0) {
    F32<32> last[kRows] = {};
    add_blocks<32>(last, group, a, blocks - 1);
    unroll<kRows>([&](auto r) { folded[r] += fold_to<16>(last[r]); });
  }
  float results[kRows];
  store(results, totals(folded));
  store_rows(p, row, token, results);
}

template <void (*kMultiplyRows)(const tb_product&, int64_t row, int64_t token)>
void multiply(const tb_product* p) {
  for_each_tile<kRows, 1, Block>(
      *p, [&](int64_t row, int64_t token, auto) { kMultiplyRows(*p, row, token); });
}

// Completes `kernel` with all that does not depend on the layout.
template <void (*kMultiplyRows)(const tb_product&, int64_t row, int64_t token)>
constexpr tb_kernel describe(tb_kernel kernel) {
  kernel.weight_format = kernel.activation_format = Block::kName;
  kernel.exactness = TB_REORDERED;
  kernel.flags =
      TB_ACCEPTS_ACTIVATION_MINUS_128 | (kExactSignedDot ? TB_ACCEPTS_WEIGHT_MINUS_128 : 0);
  kernel.multiply = multiply<kMultiplyRows>;
  kernel.row_granule = kRows;
  kernel.token_granule = kernel.tile_tokens = 1;
  kernel.roof = "signed_dot";
  kernel.instructions = TB_SIGNED_DOT_INSTRUCTIONS;
  return kernel;
}

}  // namespace tb::q8_0::four_rows
