// The scheme of Q5_K and Q6_K without a byte dot product: GroupScaled, with one chain for a step.
//
// At its extremes a sum of 16 products needs 17 bits, so GroupScaled takes two chains. With
// ordinary activations it fits a word whatever the weights are, and `fill` works out whether that
// holds for a block. The integers are the same either way.
#pragma once

#include "panel/group_scales.h"

namespace tb::panel {

template <class Format>
struct WordSums : GroupScaled<Format> {
  using Grouped = GroupScaled<Format>;
  using Method = typename Format::Method;

  struct Token : Grouped::Token {
    int16_t starts[Format::kSteps][2];
    int32_t may_overflow;
  };

  // Twice a code lies within kRange of kMiddle, which bounds twice a sum.
  TB_INLINE static void fill(Token& token, const q8_k::Block& a) {
    constexpr int kRange = (1 << Format::kBits) - 1;
    constexpr int kMiddle = kRange - 2 * Format::kOffset;
    Grouped::fill(token, a);
    int16_t sums[2 * Format::kSteps];
    std::memcpy(sums, a.sums, sizeof sums);
    int32_t largest = 0;
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      // Negated, a size of 128 fits a signed byte too.
      const auto negated = as<int8_t>(U8<16>{} - as<uint8_t>(abs(load<I8<16>>(a.codes + 16 * i))));
      const int32_t size = -sum(dot_unsigned(I32<16>{}, splat<U8<16>>(1), negated));
      largest = std::max(largest, kRange * size + std::abs(kMiddle * sums[i]));
      token.starts[i / 2][i % 2] = static_cast<int16_t>(-Format::kOffset * sums[i]);
    }
    token.may_overflow = largest > 2 * INT16_MAX ? 1 : 0;
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    // Other partial tiles are too rare to repay their code.
    if constexpr (In::kTokens == Format::kTileTokens || In::kTokens == 1) {
      int32_t may_overflow = 0;
      for (int t = 0; t < In::kTokens; ++t) may_overflow |= in.tokens[t].may_overflow;
      if (may_overflow == 0) [[likely]] {
        add_small_block(totals, in);
        return;
      }
    }
    Grouped::add_block(totals, in);
  }

 private:
  template <class Totals, class In>
  TB_INLINE static void add_small_block(Totals& totals, const In& in) {
    typename In::template PerRegister<Ints> sums = {};
#pragma GCC unroll 1
    for (int s = 0; s < Format::kSteps; ++s) {
      Chains<Method, In> chains{};
      if constexpr (!Grouped::kAffine)
        chains.begin(in, [&](const Token& a) { return a.starts[s]; });
      chains.template add<0, kStepRuns>(in, s, [&](const Token& a) -> auto& { return a.steps[s]; });
      Grouped::template scale_chains<0>(sums, in, s, chains);
    }
    Grouped::add_sums(totals, in, sums);
  }
};

template <class Format>
using WithFewestChains =
    std::conditional_t<Format::Method::kSplitsRows, WordSums<Format>, GroupScaled<Format>>;

}  // namespace tb::panel
