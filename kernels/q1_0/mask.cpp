// Tiers: evex
//
// Q1_0 with the weights' bits as a mask register. In the layout "4x8", 32 bits are eight weights of
// each of four rows, so each 64-bit element of a vector belongs to one row.
//
// Prepared: each full group of four tokens in the layout Q8_0_4X8 (FourTokens), where each 64-bit
// element belongs to one token. Tokens beyond the last full group go one by one, from plain rows.
// Overflow: an int16 takes at most eight products of 2 * 128 and eight activations.
// Registers: four totals, four block totals, four integer sums, two constants, four temporaries.
#include "common/q8_0_vectors.h"
#include "q1_0/layout_4x8.h"
#include "tiers/bit_masks.h"
#include "tiers/hot_loop.h"
#include "tiers/partial_sums.h"
#include "tiers/permute.h"

namespace tb::q1_0::mask {

using namespace layout_4x8;
using namespace simd;

constexpr int kTileTokens = 4;  // as many as there are rows, so that both fill the same elements
constexpr int kSteps = kRows * q8_0::Block::kElements / kWidth;  // per sub-block

using Bytes = I8<kWidth>;
using Floats = F32<kWidth>;
using Sums = PartialSums<kWidth>;

// One Q8_0 block of each of four tokens, which alternate after every eight codes.
struct FourTokens {
  Half scales[kTileTokens];
  int8_t codes[4][kTileTokens][8];
};

size_t prepared_bytes(int64_t tokens, int64_t k) {
  return tokens / kTileTokens * (k / q8_0::Block::kElements) * sizeof(FourTokens);
}

void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  const int64_t blocks = k / q8_0::Block::kElements;
  for (int64_t t = begin; t < end - end % kTileTokens; ++t) {
    const auto* a = static_cast<const q8_0::Block*>(tokens.quantized[t]);
    FourTokens* group = static_cast<FourTokens*>(prepared) + t / kTileTokens * blocks;
    for (int64_t b = 0; b < blocks; ++b) {
      group[b].scales[t % kTileTokens] = a[b].scale;
      for (int i = 0; i < 4; ++i)
        std::memcpy(group[b].codes[i][t % kTileTokens], a[b].codes + 8 * i, 8);
    }
  }
}

// 64-bit element i of the result is element i ^ kFlip of `v`.
template <int kFlip, class V>
TB_INLINE V flip(V v) {
  return as<Element<V>>(permute(as<uint64_t>(v), [](int i) { return i ^ kFlip; }));
}

// Scale i % 4 in both floats of 64-bit element i.
TB_INLINE Floats spread_scales(const Half (&scales)[4]) {
  return permute(repeat_four_halves<kWidth>(scales), [](int i) { return i / 4 * 4 + i / 2 % 4; });
}

// The sum of the 64-bit elements i with i % 4 == index.
TB_INLINE float sum_at(Floats v, int index) {
  float total = 0;
  for (int i = 2 * index; i < kWidth / 4; i += 8) total += v[i] + v[i + 1];
  return total;
}

// One token: its eight codes go to all four rows, negated where a row's bit is set.
TB_INLINE Floats negated_products(const uint8_t* bits, const q8_0::Block& a) {
  Sums sums{};
  unroll<kSteps>([&](auto step) {
    const auto codes = per_block<kWidth>(
        [&](int b) { return load_splat<uint64_t, 32>(a.codes + step * kWidth / 4 + 8 * b); });
    sums = add_products(sums, splat<U8<kWidth>>(1),
                        negate_where_set(as<int8_t>(codes), bits + step * kWidth / 8));
  });
  return to_floats(widen(sums));
}

TB_HOT_LOOP void multiply_one(const tb_product& p, int64_t row, int64_t token) {
  const auto* a = static_cast<const q8_0::Block*>(p.tokens.quantized[token]);
  const Tile* w = tiles_from(p, row);
  Floats negated{};
  for (const Tile* const end = w + p.k / Block::kElements; w != end; ++w, a += kSubBlocks) {
    Floats block_total;
    unroll<kSubBlocks>([&](auto sub) {
      const Floats products = negated_products(w->signs[sub], a[sub]);
      const auto scale = splat<Floats>(leading_half(a + sub));
      block_total = sub == 0 ? scale * products : fma(scale, products, block_total);
    });
    negated = fma(spread_scales(w->scales), block_total, negated);
  }
  float results[kRows];
  unroll<kRows>([&](auto r) { results[r] = 0 - sum_at(negated, r); });
  store_rows(p, row, token, results);
}

// Four tokens: two orders of the rows and two of the tokens make all 16 pairs. Element i of
// vector j is for row i ^ (j & 1) and token i ^ (j & 2).
template <class V>
struct Pairings {
  V vectors[4];
};

// Twice the codes over set bits, less all the codes.
TB_INLINE Pairings<Sums> pair_products(const uint8_t* bits, const FourTokens& a) {
  const auto codes = [&](int step) { return load<Bytes>(a.codes + step * kWidth / 32); };
  Sums all{};
  unroll<kSteps>([&](auto step) { all = add_products(all, splat<U8<kWidth>>(1), codes(step)); });
  Pairings<Sums> sums = {-all, -all, flip<2>(-all), flip<2>(-all)};
  unroll<kSteps>([&](auto step) {
    const Bytes twos = blend_by_bits(bits + step * kWidth / 8, splat<Bytes>(2), Bytes{});
    unroll<4>([&](auto j) {
      sums.vectors[j] =
          add_products(sums.vectors[j], flip < j & 1 > (twos), flip < j & 2 > (codes(step)));
    });
  });
  return sums;
}

TB_INLINE void add_tile(Pairings<Floats>& totals, const Tile& tile, const FourTokens* a) {
  Pairings<Floats> block_totals;
  unroll<kSubBlocks>([&](auto sub) {
    const Pairings<Sums> sums = pair_products(tile.signs[sub], a[sub]);
    unroll<4>([&](auto j) {
      const Floats scales = flip < j & 2 > (spread_scales(a[sub].scales));
      const Floats products = to_floats(widen(sums.vectors[j]));
      block_totals.vectors[j] =
          sub == 0 ? scales * products : fma(scales, products, block_totals.vectors[j]);
    });
  });
  unroll<4>([&](auto j) {
    totals.vectors[j] = fma(flip < j & 1 > (spread_scales(tile.scales)), block_totals.vectors[j],
                            totals.vectors[j]);
  });
}

TB_HOT_LOOP void multiply_four(const tb_product& p, int64_t row, int64_t token) {
  const int64_t blocks = p.k / Block::kElements;
  const auto* a =
      static_cast<const FourTokens*>(p.prepared) + token / kTileTokens * blocks * kSubBlocks;
  const Tile* w = tiles_from(p, row);
  Pairings<Floats> totals{};
  for (int64_t b = 0; b < blocks; ++b) add_tile(totals, w[b], a + b * kSubBlocks);
  float results[kTileTokens][kRows];
  unroll<16>([&](auto n) {
    constexpr int kVector = n / 4;
    constexpr int kIndex = n % 4;
    results[kIndex ^ (kVector & 2)][kIndex ^ (kVector & 1)] =
        sum_at(totals.vectors[kVector], kIndex);
  });
  for (int t = 0; t < kTileTokens; ++t) store_rows(p, row, token + t, results[t]);
}

void multiply(const tb_product* p) {
  for_each_tile<kRows, kTileTokens, Block>(*p, [&](int64_t row, int64_t token, int tokens) {
    if (tokens == kTileTokens) {
      multiply_four(*p, row, token);
    } else {
      for (int t = 0; t < tokens; ++t) multiply_one(*p, row, token + t);
    }
  });
}

constexpr tb_kernel kKernel = describe({
    .name = "mask",
    .summary = "four interleaved rows, their bits as a mask register",
    .source = __FILE__,
    .activation_format = q8_0::Block::kName,
    .exactness = TB_REORDERED,
    .prepared_bytes = prepared_bytes,
    .prepare = prepare,
    .multiply = multiply,
    .token_granule = kTileTokens,
    .tile_tokens = kTileTokens,
    .roof = kProductsRoof,
    .instructions = TB_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q1_0::mask
