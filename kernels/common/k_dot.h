// K-quant weights by Q8_K activations: the bodies that token_kernel.h drives.
//
// `Format` has the type Block, and codes(block, chunk) as unsigned or signed bytes. A symmetric
// format adds its 16 scales(block) and kBias, the power of two (or zero) by which its codes exceed
// their values.
#pragma once

#include "common/k_vectors.h"

namespace tb::simd {

template <class Format>
using CodesOf = decltype(Format::codes(std::declval<typename Format::Block>(), 0));

template <class Format>
struct KDot {
  using Weights = typename Format::Block;
  using Activations = q8_k::Block;
  static constexpr tb_kernel kKernel = {
      .exactness = TB_REORDERED,
      .flags = kAcceptsMinus128,
      .priority = 1,
      .roof = kDotRoof<CodesOf<Format>>,
      .instructions = kScaledDotInstructions<CodesOf<Format>>,
  };

  // Adds scale * code * activation over block `b`, decoding each chunk once for all tokens.
  template <int Group, int Tokens>
  TB_INLINE static void add_products(const Weights& block, I8<16> scale_bytes,
                                     const void* const* tokens, int64_t b,
                                     ChunkSums (&sums)[Tokens]) {
    GroupScales<Group> scales(scale_bytes);
#pragma GCC unroll 8
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const auto codes = Format::codes(block, chunk);
#pragma GCC unroll 4
      for (int t = 0; t < Tokens; ++t) {
        sums[t] =
            pinned(scales.add_scaled_dot(sums[t], chunk, codes, span(tokens[t], b).codes(chunk)));
      }
    }
  }

  TB_INLINE static Span<Activations> span(const void* token, int64_t b) { return {token, 0, b}; }
};

// Q3_K and Q6_K. The bias leaves through the stored sums, in other elements than it came in by, so
// each block is totalled while still in integers: in floats the two would not cancel exactly.
template <class Format>
struct SymmetricDot : KDot<Format> {
  using Base = KDot<Format>;

  template <int Tokens>
  TB_INLINE static F32<16> dot(const typename Format::Block* w, const void* const* tokens,
                               int64_t k) {
    F32<16> results{};
    for (int64_t b = 0; b < k / kSpan; ++b) {
      const I8<16> scales = Format::scales(w[b]);
      ChunkSums products[Tokens] = {};
      Base::template add_products<16>(w[b], scales, tokens, b, products);
      I32<std::min(32, kRegisterBytes)> sums[Tokens];
#pragma GCC unroll 4
      for (int t = 0; t < Tokens; ++t) {
        sums[t] = fold_to<32>(products[t]);
        if constexpr (Format::kBias != 0) {
          const I16<32> bias = scale_words(scales, std::countr_zero(unsigned{Format::kBias}));
          sums[t] -= fold_to<kRegisterBytes>(madd_words(bias, Base::span(tokens[t], b).sums()));
        }
      }
      const auto token_scales =
          generate<F32<16>>([&](int t) { return Base::span(tokens[t % Tokens], b).scale(); });
      results = fma(splat_half<16>(w[b].scale) * token_scales, to_floats(totals(sums)), results);
    }
    return results;
  }
};

// Q4_K and Q5_K.
template <class Format>
struct AffineDot : KDot<Format> {
  using Base = KDot<Format>;

  template <int Tokens>
  TB_INLINE static F32<16> dot(const typename Format::Block* w, const void* const* tokens,
                               int64_t k) {
    constexpr int kN = std::min(32, kRegisterBytes);
    F32<kN> results[Tokens] = {};
    for (int64_t b = 0; b < k / kSpan; ++b) {
      const I8<16> groups = scales_and_offsets(w[b].header);
      ChunkSums products[Tokens] = {};
      Base::template add_products<32>(w[b], groups, tokens, b, products);
      const I16<32> offsets = offset_words(groups);
      const F32<kN> scale = splat_half<kN>(w[b].header.scale);
      const F32<kN> offset_scale = splat_half<kN>(w[b].header.offset_scale);
#pragma GCC unroll 4
      for (int t = 0; t < Tokens; ++t) {
        const auto a = Base::span(tokens[t], b);
        const F32<kN> offset = offset_scale * to_floats(fold_to<kN>(madd_words(offsets, a.sums())));
        const F32<kN> block = fma(scale, to_floats(fold_to<kN>(products[t])), -offset);
        results[t] = fma(splat<F32<kN>>(a.scale()), block, results[t]);
      }
    }
    return totals(results);
  }
};

}  // namespace tb::simd
