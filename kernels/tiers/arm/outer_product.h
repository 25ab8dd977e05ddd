// The AArch64 methods of tiers/outer_product.h: sdot by element, or smmla where the tier has it.
#pragma once

#include <string_view>

#include "tiers/hot_loop.h"
#include "tiers/permute.h"

namespace tb::simd::outer {

inline constexpr bool kHasMatrixDot = std::string_view(TB_TIER_NAME) == "i8mm";
inline constexpr int kRun = kHasMatrixDot ? 8 : 4;
inline constexpr uint8_t kWeightBias = 0;
inline constexpr const char* kRoof = kHasMatrixDot ? "matrix_dot" : "signed_dot";
inline constexpr const char* kInstructions = kHasMatrixDot ? "smmla" : TB_SIGNED_DOT_INSTRUCTIONS;

struct TokenCodes {
  int8_t codes[32];

  TB_INLINE void fill(I8<32> values) { store(codes, values); }
  TB_INLINE static I32<16> start() { return I32<16>{}; }
  template <int kIndex>
  TB_INLINE auto run() const {
    if constexpr (kHasByteDot) {
      return [runs = load<I8<16>>(codes + 16 * (kIndex / 4))](I32<16> sums, auto w) {
        return (I32<16>)vdotq_laneq_s32((int32x4_t)sums, (int8x16_t)w, (int8x16_t)runs, kIndex % 4);
      };
    } else {
      return [a = load_splat<int32_t, 16>(codes + 4 * kIndex)](I32<16> sums, I8<16> w) {
        return dot_signed(sums, w, as<int8_t>(a));
      };
    }
  }
};

// Run kIndex, eight codes, of each of two tokens.
template <int kIndex>
TB_INLINE I8<16> pair_of_runs(const TokenCodes& first, const TokenCodes& second) {
  const auto a = load<Vec<uint64_t, 16>>(first.codes + 16 * (kIndex / 2));
  const auto b = load<Vec<uint64_t, 16>>(second.codes + 16 * (kIndex / 2));
  return as<int8_t>(kIndex % 2 == 0 ? interleave_low(a, b) : interleave_high(a, b));
}

// Each smmla takes two tokens and two rows. An odd token is paired with itself, which is as fast
// as sdot would be.
template <int kTokens, int kVectors, class Token>
TB_INLINE void matrix_products(I32<16> (&sums)[kTokens][kVectors], const int8_t* weights,
                               const Token* tokens) {
  constexpr int kTokenPairs = (kTokens + 1) / 2;
  constexpr int kRowPairs = 2 * kVectors;
  I32<16> squares[kTokenPairs][kRowPairs];
  unroll<32 / 8>([&](auto run) __attribute__((always_inline)) {
    constexpr int kIndex = run;
    I8<16> pairs[kTokenPairs];
    unroll<kTokenPairs>([&](auto t) {
      pairs[t] =
          pair_of_runs<kIndex>(tokens[2 * t].codes, tokens[std::min(2 * t + 1, kTokens - 1)].codes);
    });
    unroll<kRowPairs>([&](auto r) {
      const auto rows = load<I8<16>>(weights + 16 * (kIndex * kRowPairs + r));
      unroll<kTokenPairs>([&](auto t) {
        if constexpr (kIndex == 0) squares[t][r] = I32<16>{};
        squares[t][r] = pinned(matrix_dot(squares[t][r], pairs[t], rows));
      });
    });
  });
  unroll<kTokens * kVectors>([&](auto i) {
    constexpr int kToken = i / kVectors;
    const auto first = as<uint64_t>(squares[kToken / 2][2 * (i % kVectors)]);
    const auto second = as<uint64_t>(squares[kToken / 2][2 * (i % kVectors) + 1]);
    sums[kToken][i % kVectors] = as<int32_t>(kToken % 2 == 0 ? interleave_low(first, second)
                                                             : interleave_high(first, second));
  });
}

}  // namespace tb::simd::outer
