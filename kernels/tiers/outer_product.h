// The integer products of 32 weights of several rows with 32 activations of several tokens, with
// one 32-bit element for each row, so that no horizontal sum remains.
//
// Weights lie as [32 / kRun][rows][kRun], each xor-ed with kWeightBias. A token's activations are
// a TokenCodes, which holds whatever else the tier's method can work out beforehand.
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
  if constexpr (kRun == 8) {
    matrix_products(sums, weights, tokens);
  } else {
    unroll<32 / kRun>([&](auto run) {
      I8<kRegisterBytes> rows[kVectors];
      unroll<kVectors>([&](auto v) {
        // Unpinned, it would be loaded again for every token.
        rows[v] = pinned(load<I8<kRegisterBytes>>(weights + (run * kVectors + v) * kRegisterBytes));
      });
      unroll<kTokens * kVectors>([&](auto i) {
        constexpr int kToken = i / kVectors;
        constexpr int kVector = i % kVectors;
        const TokenCodes& codes = tokens[kToken].codes;
        if constexpr (run == 0) sums[kToken][kVector] = codes.start();
        sums[kToken][kVector] =
            pinned(codes.template add_run<run>(sums[kToken][kVector], rows[kVector]));
      });
    });
  }
}

}  // namespace tb::simd::outer
