// The schemes of formats whose block has one scale and nothing else.
//
// A scheme has the Codes of its format, the Scales of a Tile with their `put`, a Token with the
// activations under one block and its `fill`, and `add_block`, which adds one tile's products.
#pragma once

#include "common/q8_0_vectors.h"
#include "formats/q8_k.h"
#include "panel/codes.h"

namespace tb::panel {

template <class Format>
struct OneScale : Format {
  struct Scales {
    decltype(Format::Block::scale) scale[kRows];
  };

  // `unpack(block, codes)` is found in the block's own namespace.
  TB_INLINE static void put(Scales& scales, int row, const typename Format::Block& block,
                            int8_t* codes) {
    scales.scale[row] = block.scale;
    if constexpr (requires { Format::unpack_codes(block, codes); }) {
      Format::unpack_codes(block, codes);
    } else {
      unpack(block, codes);
    }
  }
};

// By Q8_0 activations, whose scale changes with every step.
template <class Format>
struct ByQ8Zero : OneScale<Format> {
  using Method = typename Format::Method;
  static constexpr int kChainRuns = kStepRuns;

  struct Activations {
    static constexpr int kElements = Format::Block::kElements;
    static constexpr const char* kName = q8_0::Block::kName;
    q8_0::Block blocks[Format::kSteps];
  };

  struct Token {
    struct {
      typename Method::Step codes;
      int32_t start;
      float scale;
    } steps[Format::kSteps];
  };

  TB_INLINE static void fill(Token& token, const Activations& a) {
    for (int s = 0; s < Format::kSteps; ++s) {
      auto& step = token.steps[s];
      step.start =
          chains::start_of(Method::fill(step.codes, codes_of<32>(a.blocks + s), Format::kOffset));
      step.scale = leading_half(a.blocks + s);
    }
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
#pragma GCC unroll 1
    for (int s = 0; s < Format::kSteps; ++s) {
      Chains<Method, In> chains;
      chains.begin(in, [&](const Token& a) { return &a.steps[s].start; });
      chains.template add<0, kStepRuns>(in, s,
                                        [&](const Token& a) -> auto& { return a.steps[s].codes; });
      add_scaled(
          totals, in, [](const auto& scales) { return scales.scale; },
          [&](const Token& a) { return a.steps[s].scale; },
          [&](int g, int t, int v) { return Method::widen(chains.sums[g][t][v]); });
    }
  }
};

// Adds a block whose Token has `steps`, one `start` and one `scale`.
template <class Format, class Adjuster = Unchanged, class Totals, class In>
TB_INLINE void add_as_one_chain(Totals& totals, const In& in, float sign) {
  using Method = typename Format::Method;
  Chains<Method, In, Adjuster> chains;
  chains.begin(in, [](const auto& a) { return &a.start; });
#pragma GCC unroll 1
  for (int s = 0; s < Format::kSteps; ++s) {
    chains.template add<0, kStepRuns>(in, s, [&](const auto& a) -> auto& { return a.steps[s]; });
  }
  add_scaled(
      totals, in, [](const auto& scales) { return scales.scale; },
      [&](const auto& a) { return sign * a.scale; },
      [&](int g, int t, int v) { return Method::widen(chains.sums[g][t][v]); });
}

// By Q8_K activations. One chain takes the whole block.
template <class Format>
struct ByQ8K : OneScale<Format> {
  using Method = typename Format::Method;
  using Activations = q8_k::Block;
  static constexpr int kChainRuns = Format::kSteps * kStepRuns;

  struct Token {
    typename Method::Step steps[Format::kSteps];
    int32_t start;
    float scale;
  };

  TB_INLINE static void fill(Token& token, const Activations& a) {
    Vec<Element<typename Method::Sums>, 32> excess{};
    for (int s = 0; s < Format::kSteps; ++s) {
      const auto codes = load<I8<32>>(a.codes + s * kStepElements);
      excess = chains::wrapping_sum(excess, Method::fill(token.steps[s], codes, Format::kOffset));
    }
    token.start = chains::start_of(excess);
    token.scale = a.scale;
  }

  template <class Totals, class In>
  TB_INLINE static void add_block(Totals& totals, const In& in) {
    add_as_one_chain<Format>(totals, in, 1);
  }
};

}  // namespace tb::panel
