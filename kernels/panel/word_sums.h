// A scheme of Q5_K and Q6_K: GroupScaled, with one chain for a step and a word for each half of it,
// so that one multiplication scales both.
//
// At its extremes a sum of 16 products needs 17 bits. With ordinary activations it fits a word
// whatever the weights are, and `fill` works out whether that holds for a block. The integers are
// the same either way.
//
// With a byte dot product the first half's sum forms in the low word, the words change places, and
// the second's forms there. A bias keeps each from borrowing from the other.
#pragma once

#include "panel/group_scales.h"
#include "tiers/group_dot.h"

namespace tb::panel {

template <class Format>
struct WordSums : GroupScaled<Format> {
  using Grouped = GroupScaled<Format>;
  using Method = typename Format::Method;

  struct Token : Grouped::Token {
    int32_t starts[Format::kSteps];
    int32_t may_overflow;
  };

  TB_INLINE static void fill(Token& token, const q8_k::Block& a) {
    Grouped::fill(token, a);
    // Negated, a size of 128 fits a signed byte too.
    const Halves negated_sizes = halves_of(sums_of_16([&](int64_t r) {
      const auto sizes = as<uint8_t>(abs(load<I8<kRegisterBytes>>(a.codes + r * kRegisterBytes)));
      return dot_unsigned(ChunkSums{}, splat<chains::Bytes>(1), as<int8_t>(-sizes));
    }));
    const Halves sums = halves_of(load<I16<32>>(a.sums));
    const I32<32> bounds = max(twice_bound(negated_sizes.first, sums.first),
                               twice_bound(negated_sizes.second, sums.second));
    // The 1 is room for what `start` lends to the first word.
    token.may_overflow = largest(bounds) > 2 * (INT16_MAX - 1) ? 1 : 0;
    store(token.starts, start(sums.first * -Format::kOffset, sums.second * -Format::kOffset));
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
  static constexpr int32_t kBias = 1 << 15;

  // Sums over the first and the second 16 elements of each step.
  struct Halves {
    I32<32> first, second;
  };

  TB_INLINE static Halves halves_of(I16<32> sums) {
    return {as<int32_t>(as<uint32_t>(sums) << 16) >> 16, as<int32_t>(sums) >> 16};
  }

  // Twice a code lies within kRange of kMiddle, which bounds twice a sum.
  TB_INLINE static I32<32> twice_bound(I32<32> negated_sizes, I32<32> sums) {
    constexpr int kRange = (1 << Format::kBits) - 1;
    constexpr int kMiddle = kRange - 2 * Format::kOffset;
    return max(sums * kMiddle, sums * -kMiddle) - negated_sizes * kRange;
  }

  // From where a chain for each word would start. With a byte dot product the second's may exceed
  // a word by one either way, which rides on the first's sum until the words change places.
  TB_INLINE static U32<32> start(I32<32> first, I32<32> second) {
    if constexpr (Method::kSplitsRows)
      return (as<uint32_t>(second) << 16) + (as<uint32_t>(first) & 0xffff);
    return (as<uint32_t>(second + kBias) << 16) +
           as<uint32_t>(first + kBias + ((second + kBias) >> 16));
  }

  template <class Totals, class In>
  TB_INLINE static void add_small_block(Totals& totals, const In& in) {
    typename In::template PerRegister<Ints> sums = {};
#pragma GCC unroll 1
    for (int s = 0; s < Format::kSteps; ++s) {
      const auto step = [&](const Token& a) -> auto& { return a.steps[s]; };
      Chains<Method, In> chains{};
      if constexpr (!Grouped::kAffine)
        chains.begin(in, [&](const Token& a) { return &a.starts[s]; });
      if constexpr (Method::kSplitsRows) {
        chains.template add<0, kStepRuns>(in, s, step);
        Grouped::template scale_chains<0>(sums, in, s, chains);
      } else {
        chains.template add<0, kStepRuns / 2>(in, s, step);
        swap_words(chains);
        chains.template add<kStepRuns / 2, kStepRuns / 2>(in, s, step);
        scale_swapped_words(sums, in, s, chains);
      }
    }
    Grouped::add_sums(totals, in, sums);
  }

  // By a shuffle: on AMD's cores a rotation takes a turn on the multipliers.
  template <class In>
  TB_INLINE static void swap_words(Chains<Method, In>& chains) {
    const auto order = generate<chains::Bytes>([](int i) { return i % 16 ^ 2; });
    In::each_register([&](int g, int t, int v) {
      chains.sums[g][t][v] = pinned(as<int32_t>(lookup(as<uint8_t>(chains.sums[g][t][v]), order)));
    });
  }

  template <class Sums, class In>
  TB_INLINE static void scale_swapped_words(Sums& sums, const In& in, int s,
                                            const Chains<Method, In>& chains) {
    static_assert(!Grouped::kAffine && Grouped::kStepGroups == 2);
    In::each_register([&](int g, int t, int v) {
      const auto scales = in.tiles[g]->scales.groups.template words<1, 0>(2 * s, v);
      const auto halves = as<uint16_t>(chains.sums[g][t][v]) ^ kBias;
      sums[g][t][v] = add_madd_words(sums[g][t][v], as<int16_t>(halves), scales);
    });
  }
};

}  // namespace tb::panel
