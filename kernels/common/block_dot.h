// The classic row-by-row kernel of formats whose every 32 weights meet one block of activations.
// Layout: plain rows.
// Overflow: two products of at most 127 * 128 fit the int16 of vpmaddubsw.
// Registers: two accumulators, up to five constants and four temporaries.
//
// `Format` has the types Block and Activations and, for the i-th 32 weights of a row, codes(row, i)
// as unsigned or signed bytes, and scales(row, i): the scale of each four.
#pragma once

#include "common/q8_0_vectors.h"
#include "common/row_kernel.h"
#include "formats/levels.h"
#include "tiers/group_dot.h"

namespace tb::simd {

// 16 bytes whose nibbles are 16 elements apart.
TB_INLINE U8<32> nibbles_of(const uint8_t* bytes) {
  const U32<32> twice = repeat<32>(load<U32<16>>(bytes));
  return as<uint8_t>(twice >> generate<U32<32>>([](int i) { return i & 4; })) & 15;
}

// 16 in each byte whose bit of these four bytes is set.
TB_INLINE U8<32> fifth_bits_of(const uint8_t* high) {
  uint32_t bits = 0;
  std::memcpy(&bits, high, sizeof bits);
  const auto bytes =
      lookup(as<uint8_t>(splat<U32<32>>(bits)), generate<U8<32>>([](int i) { return i / 8; }));
  const auto masks = generate<U8<32>>([](int i) { return 1 << i % 8; });
  return as<uint8_t>((bytes & masks) == masks) & 16;
}

template <const Levels& kLevels, class Indices>
TB_INLINE auto levels_of(Indices indices) {
  return lookup(generate<I8<sizeof indices>>([](int i) { return kLevels[i % 16]; }), indices);
}

// For a block that opens with its f16 scale.
template <class WeightBlock, class ActivationBlock>
struct OpensWithScale {
  using Block = WeightBlock;
  using Activations = ActivationBlock;

  TB_INLINE static F32<32> scales(const Block* row, int64_t i) {
    return splat<F32<32>>(leading_half(row + i));
  }
};

template <class Format>
struct BlockDot {
  using Block = typename Format::Block;
  using Activations = typename Format::Activations;
  using Codes = decltype(Format::codes(nullptr, 0));

  static float row_dot(const Block* w, const Activations* a, int64_t k) {
    constexpr int64_t kStep = kWidth / 32;
    F32<kWidth> sums[2] = {};  // two chains, because a block is shorter than an FMA's latency
    float minimums[2] = {};
    int64_t i = 0;
    for (; i + 2 * kStep <= k / 32; i += 2 * kStep) {
      unroll<2>([&](auto c) { add<kWidth>(sums[c], minimums[c], w, a, i + c * kStep); });
    }
    F32<32> rest = fold_to<32>(sums[0] + sums[1]);
    for (; i < k / 32; ++i) add<32>(rest, minimums[0], w, a, i);
    return sum(rest) + (minimums[0] + minimums[1]);
  }

  static constexpr tb_kernel kernel(const char* source) {
    return row_kernel<Block, Activations, row_dot>({
        .name = "dot",
        .summary = "row by row",
        .source = source,
        .exactness = TB_REORDERED,
        .flags = kSignedCodes<Codes> ? kSignedDotFlags : uint32_t{TB_ACCEPTS_ACTIVATION_MINUS_128},
        .priority = 1,
        .roof = kDotRoof<Codes>,
        .instructions = kDotInstructions<Codes>,
    });
  }

 private:
  template <int N>
  TB_INLINE static void add(F32<N>& sums, float& minimums, const Block* w, const Activations* a,
                            int64_t first) {
    const auto codes = per_block<N>([&](int b) { return Format::codes(w, first + b); });
    const auto activations = per_block<N>([&](int b) { return load<I8<32>>(a[first + b].codes); });
    const F32<N> scales = per_block<N>(
        [&](int b) { return Format::scales(w, first + b) * leading_half(a + first + b); });
    if constexpr (kSignedCodes<Codes>) {
      sums = fma(scales, to_floats(dot_signed(I32<N>{}, codes, activations)), sums);
    } else {
      sums = fma(scales, to_floats(dot_unsigned(I32<N>{}, codes, activations)), sums);
    }
    if constexpr (requires { w->minimum; }) {
      float terms = 0;
      unroll<N / 32>([&](auto b) {
        terms += leading_half(&w[first + b].minimum) * leading_half(&a[first + b].sum);
      });
      minimums += terms;
    }
  }
};

}  // namespace tb::simd
