// The scheme of Q4_1 and Q5_1. panel/one_scale.h says what a scheme has.
//
// It reads Q8_0 and adds up the activations itself, which is exact where Q8_1's sums are not.
// Codes that would overflow a chain are centred on 0, and what that takes away is added back to the
// chain's total.
#pragma once

#include "panel/one_scale.h"

namespace tb::panel {

template <class Block, int kBits>
using UnsignedCodes = Codes<Block, kBits, 0, (1 << kBits) - 1>;

template <class Block, int kBits>
using CodesThatFit =
    std::conditional_t<UnsignedCodes<Block, kBits>::chain_fits(kStepRuns),
                       UnsignedCodes<Block, kBits>,
                       Codes<Block, kBits, -(1 << kBits) / 2, (1 << kBits) / 2 - 1>>;

template <class Block, int kBits>
struct WithMinimum : CodesThatFit<Block, kBits> {
  using Format = CodesThatFit<Block, kBits>;
  using Method = typename Format::Method;
  using Activations = q8_0::Block;
  static constexpr int kChainRuns = kStepRuns;
  static constexpr int kCentre = Format::kOffset;

  struct Scales {
    Half scale[kRows];
    Half minimum[kRows];
  };

  struct Token {
    typename Method::Step codes;
    int32_t start;
    int32_t centre;  // times the sum of the codes
    float scale;
    float sum;  // of the values
  };

  TB_INLINE static void put(Scales& scales, int row, const Block& block, int8_t* codes) {
    scales.scale[row] = block.scale;
    scales.minimum[row] = block.minimum;
    unpack(block, codes);
    store(codes, load<I8<32>>(codes) - int8_t{kCentre});
  }

  TB_INLINE static void fill(Token& token, const Activations& a) {
    const int32_t total = sum(dot_unsigned(I32<32>{}, splat<U8<32>>(1), codes_of<32>(&a)));
    token.start = chains::start_of(Method::fill(token.codes, codes_of<32>(&a), kCentre));
    token.centre = kCentre * total;
    token.scale = leading_half(&a);
    token.sum = token.scale * static_cast<float>(total);
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    Chains<Method, In> chains{};
    if constexpr (kCentre != 0) chains.begin(in, [](const Token& a) { return &a.start; });
    chains.template add<0, kStepRuns>(in, 0, [](const Token& a) -> auto& { return a.codes; });
    In::each_register([&](int g, int t, int v) {
      const Scales& scales = in.tiles[g]->scales;
      const Token& a = in.tokens[t];
      Ints products = Method::widen(chains.sums[g][t][v]);
      if constexpr (kCentre != 0) products += a.centre;
      const Floats total =
          fma(load_scales(scales.minimum + v * kVectorRows), splat<Floats>(a.sum), totals[g][t][v]);
      totals[g][t][v] = pinned(
          fma(load_scales(scales.scale + v * kVectorRows) * a.scale, to_floats(products), total));
    });
  }
};

}  // namespace tb::panel
