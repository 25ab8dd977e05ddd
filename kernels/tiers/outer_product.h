// The integer products of 32 weights of several rows with 32 activations of several tokens, with
// one 32-bit element for each row, so that no horizontal sum remains.
//
// Weights lie as [32 / kRun][rows][kRun], each xor-ed with kWeightBias. A token's activations are
// a TokenCodes, which holds whatever else the tier's method can work out beforehand. Its
// run<i>() loads the i-th run of codes, and returns a function that adds their products to sums.
#pragma once

#include "tiers/hot_loop.h"

#if defined(__aarch64__)
#include "tiers/arm/outer_product.h"
#else
#include "tiers/x86/outer_product.h"
#endif

namespace tb::simd::outer {

// `tokens[t].codes` is a TokenCodes.
template <int kTokens, int kVectors, class Token>
TB_INLINE void block_products(I32<kRegisterBytes> (&sums)[kTokens][kVectors], const int8_t* weights,
                              const Token* tokens) {
  if constexpr (kHasMatrixDot) {
    matrix_products(sums, weights, tokens);
  } else {
    unroll<32 / kRun>([&](auto run) __attribute__((always_inline)) {
      constexpr int kIndex = run;
      I8<kRegisterBytes> rows[kVectors];
      unroll<kVectors>([&](auto v) {
        // Unpinned, it would be loaded again for every token.
        rows[v] =
            pinned(load<I8<kRegisterBytes>>(weights + (kIndex * kVectors + v) * kRegisterBytes));
      });
      unroll<kTokens>([&](auto t) __attribute__((always_inline)) {
        const auto add_run = tokens[t].codes.template run<kIndex>();
        unroll<kVectors>([&](auto v) {
          if constexpr (kIndex == 0) sums[t][v] = tokens[t].codes.start();
          sums[t][v] = pinned(add_run(sums[t][v], rows[v]));
        });
      });
    });
  }
}

}  // namespace tb::simd::outer
