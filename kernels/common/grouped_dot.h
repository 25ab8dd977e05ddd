// The body for pairings in which a float scale changes every 32 elements. Rather than convert and
// scale each group's partial sums, it gathers the totals of eight groups into one vector.
//
// `Decoded` is a span of weights, decoded once for all tokens. It has the types Block and Codes,
// the descriptor's kFlags, and terms(span): eight dot products, without the activations' scales.
#pragma once

#include "common/k_vectors.h"

namespace tb::simd {

template <class Decoded, class ActivationBlock, tb_exactness Exactness = TB_REORDERED>
struct GroupedDot {
  using Weights = typename Decoded::Block;
  using Activations = ActivationBlock;
  static constexpr tb_kernel kKernel = {
      .exactness = Exactness,
      .flags = Decoded::kFlags,
      .roof = kDotRoof<typename Decoded::Codes>,
      .instructions = kDotInstructions<typename Decoded::Codes>,
  };

  template <int Tokens>
  TB_INLINE static F32<16> dot(const Weights* w, const void* const* tokens, int64_t k) {
    F32<std::min(32, kRegisterBytes)> results[Tokens] = {};
    for (int64_t b = 0; b < k / kSpan; ++b, w += kSpan / Weights::kElements) {
      Decoded weights(w);  // not const, or GCC keeps it in memory
#pragma GCC unroll 4
      for (int t = 0; t < Tokens; ++t) {
        const Span<Activations> a(tokens[t], k, b);
        results[t] = pinned(add_scaled(results[t], weights.terms(a), a.scales()));
      }
    }
    return totals(results);
  }

  template <class Sums, class V>
  TB_INLINE static Sums add_scaled(Sums sums, V terms, V scales) {
    if constexpr (Register<V>) {
      return fma(terms, scales, sums);
    } else {
      return fma(terms.high, scales.high, fma(terms.low, scales.low, sums));
    }
  }
};

}  // namespace tb::simd
