// Descriptors for kernels that multiply a plain row by one, two or four tokens per weight read.
//
// A body has the types Weights and Activations, a partial descriptor kKernel, and
//   template <int Tokens> static F32<16> dot(const Weights*, const void* const* tokens, int64_t k)
// whose element t is token t's result. It may also take two rows by two tokens at a time, with
//   template <int Tokens> static void pair_dot(first, second, tokens, k, F32<16> (&)[Tokens / 2])
// in which each result holds the first row's two tokens and then the second row's; it then
// names that path's kPairInstructions and kPairRoof.
#pragma once

#include <tierbench/kernel.h>

#include <algorithm>
#include <array>

#include "tiers/vector.h"

namespace tb {

template <class Body, int Tokens>
concept TakesRowPairs = Tokens > 1 && requires { Body::kPairInstructions; };

template <class Body>
class TokenDriver {
 public:
  // As in ggml, 16 rows meet every token while they are in cache.
  template <int Tokens>
  static void multiply(const tb_product* product) {
    for (int64_t first = product->row_begin; first < product->row_end; first += 16) {
      visit_tokens<Tokens>(*product, {first, std::min(first + 16, product->row_end)}, 0);
    }
  }

 private:
  struct Rows {
    int64_t begin;
    int64_t end;
  };

  static auto row(const tb_product& p, int64_t r) {
    using Weights = typename Body::Weights;
    return static_cast<const Weights*>(p.weights) + r * (p.k / Weights::kElements);
  }

  // A copy, which the compiler may keep in registers.
  template <int Tokens>
  TB_INLINE static auto tile(const tb_product& p, int64_t first) {
    std::array<const void*, Tokens> tokens;
    for (int t = 0; t < Tokens; ++t) tokens[t] = p.tokens.quantized[first + t];
    return tokens;
  }

  // Tokens that fill no tile go to the next narrower one.
  template <int Tokens>
  static void visit_tokens(const tb_product& p, Rows rows, int64_t token) {
    for (; token + Tokens <= p.tokens.count; token += Tokens) {
      if constexpr (TakesRowPairs<Body, Tokens>) {
        visit_row_pairs<Tokens>(p, rows, token);
      } else {
        visit_rows<Tokens>(p, rows, token);
      }
    }
    if constexpr (Tokens > 1) visit_tokens<Tokens / 2>(p, rows, token);
  }

  // Not inlined, so that a narrow tile is the same code in every kernel that reaches it.
  template <int Tokens>
  [[gnu::noinline]] static void visit_rows(const tb_product& p, Rows rows, int64_t token) {
    float* const out = p.out + token * p.out_stride;
    const auto tokens = tile<Tokens>(p, token);
    for (int64_t r = rows.begin; r < rows.end; ++r) {
      const auto results = Body::template dot<Tokens>(row(p, r), tokens.data(), p.k);
      for (int t = 0; t < Tokens; ++t) out[t * p.out_stride + r] = results[t];
    }
  }

  template <int Tokens>
  [[gnu::noinline]] static void visit_row_pairs(const tb_product& p, Rows rows, int64_t token) {
    float* const out = p.out + token * p.out_stride;
    const auto tokens = tile<Tokens>(p, token);
    for (int64_t r = rows.begin; r < rows.end; r += 2) {
      const int64_t next = std::min(r + 1, rows.end - 1);  // a last odd row pairs with itself
      simd::F32<16> results[Tokens / 2] = {};
      Body::template pair_dot<Tokens>(row(p, r), row(p, next), tokens.data(), p.k, results);
      for (int t = 0; t < Tokens; ++t) {
        out[t * p.out_stride + r] = results[t / 2][t % 2];
        out[t * p.out_stride + next] = results[t / 2][2 + t % 2];
      }
    }
  }
};

// A body that dispatch may choose has priority 1, and its four-token form then outranks it.
template <class Body, int Tokens>
constexpr tb_kernel token_kernel(const char* name, const char* summary, const char* source) {
  tb_kernel kernel = Body::kKernel;
  kernel.name = name;
  kernel.summary = summary;
  kernel.source = source;
  kernel.weight_format = Body::Weights::kName;
  kernel.activation_format = Body::Activations::kName;
  kernel.multiply = TokenDriver<Body>::template multiply<Tokens>;
  kernel.row_granule = 1;
  kernel.token_granule = kernel.tile_tokens = Tokens;
  if constexpr (TakesRowPairs<Body, Tokens>) {
    kernel.row_granule = 2;
    kernel.roof = Body::kPairRoof;
    // One token and a full tile have no multiplication in common.
    kernel.instructions = nullptr;
    kernel.tile_instructions = Body::kPairInstructions;
  }
  if (Tokens == 2) kernel.priority = 0;
  if (Tokens == 4) kernel.priority *= 2;
  return kernel;
}

}  // namespace tb

#define TB_REGISTER_TOKEN_KERNEL(Body, Tokens, name, summary)                                \
  constexpr tb_kernel k##Body##Tokens = token_kernel<Body, Tokens>(name, summary, __FILE__); \
  TB_REGISTER_KERNEL(k##Body##Tokens)

// Registers a body under three names: for one, two and four tokens.
#define TB_REGISTER_TOKEN_KERNELS(Body, one, two, four)                 \
  TB_REGISTER_TOKEN_KERNEL(Body, 1, one, "row by row");                 \
  TB_REGISTER_TOKEN_KERNEL(Body, 2, two, "two tokens per weight read"); \
  TB_REGISTER_TOKEN_KERNEL(Body, 4, four, "four tokens per weight read")
