// Extends a row-by-row body to two rows by two tokens per smmla, for the tier i8mm.
//
// `Signed` is a span of one row: codes(chunk) are signed bytes that need only the float
// scale(chunk), which changes every kScaleGroup elements.
#pragma once

#include "common/k_vectors.h"
#include "tiers/arm/smmla.h"

namespace tb::simd {

template <class Body, class Signed>
struct SmmlaDot : Body {
  using Weights = typename Body::Weights;
  using Token = Span<typename Body::Activations>;
  static constexpr const char* kPairInstructions = "smmla";
  static constexpr const char* kPairRoof = "matrix_dot";

  template <int Tokens>
  TB_INLINE static void pair_dot(const Weights* first, const Weights* second,
                                 const void* const* tokens, int64_t k,
                                 F32<16> (&results)[Tokens / 2]) {
    constexpr int kChunksPerScale = std::min(Signed::kScaleGroup, Token::kScaleGroup) / kWidth;
    for (int64_t b = 0; b < k / kSpan; ++b) {
      const Signed w0(first + b * (kSpan / Weights::kElements));
      const Signed w1(second + b * (kSpan / Weights::kElements));
      I32<16> sums[Tokens / 2] = {};
#pragma GCC unroll 8
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const RowPair rows(w0.codes(chunk), w1.codes(chunk));
#pragma GCC unroll 2
        for (int pair = 0; pair < Tokens / 2; ++pair) {
          const Token a0(tokens[2 * pair], k, b);
          const Token a1(tokens[2 * pair + 1], k, b);
          sums[pair] =
              pinned(matrix_dot(sums[pair], rows, RowPair(a0.codes(chunk), a1.codes(chunk))));
          if ((chunk + 1) % kChunksPerScale != 0) continue;
          const F32<16> scales = row_scales(w0, w1, chunk) * token_scales(a0, a1, chunk);
          results[pair] = fma(scales, to_floats(sums[pair]), results[pair]);
          sums[pair] = I32<16>{};
        }
      }
    }
  }

 private:
  TB_INLINE static F32<16> row_scales(const Signed& w0, const Signed& w1, int chunk) {
    const uint16_t first = w0.scale(chunk).bits;
    const uint16_t second = w1.scale(chunk).bits;
    const Vec<uint16_t, 8> halves = {first, first, second, second};
    return load_halves<16>(&halves);
  }

  TB_INLINE static F32<16> token_scales(const Token& a0, const Token& a1, int chunk) {
    return interleave_low(splat<F32<16>>(a0.scale(chunk * kWidth)),
                          splat<F32<16>>(a1.scale(chunk * kWidth)));
  }
};

}  // namespace tb::simd
