// The reference code of Q4_1 and Q5_1, where a weight is scale * code + minimum.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "formats/q8_0.h"
#include "formats/q8_1.h"

namespace tb::with_minimum {

// Sets the block's scale and minimum, and returns the function that gives element i's code.
template <class Block>
auto fit(const float* values, int top_code, Block& block) {
  const float lowest = *std::min_element(values, values + Block::kElements);
  const float highest = *std::max_element(values, values + Block::kElements);
  const float scale = (highest - lowest) / static_cast<float>(top_code);
  block.scale = to_half(scale);
  block.minimum = to_half(lowest);
  return [=, inverse = inverse_or_zero(scale)](int i) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): ggml's bytes come from this very sum
    return std::min(top_code, static_cast<int>((values[i] - lowest) * inverse + 0.5F));
  };
}

template <class Block>
void dequantize(const Block& block, float* values) {
  int8_t codes[Block::kElements];
  unpack(block, codes);
  const float scale = to_float(block.scale);
  const float minimum = to_float(block.minimum);
  for (int i = 0; i < Block::kElements; ++i)
    values[i] = static_cast<float>(codes[i]) * scale + minimum;
}

inline float sum_of(const q8_1::Block& block) { return to_float(block.sum); }

inline float sum_of(const q8_0::Block& block) {
  const int total = std::accumulate(block.codes, block.codes + q8_0::Block::kElements, 0);
  return to_float(block.scale) * static_cast<float>(total);
}

template <class Block, class Activations>
float dot(const Block* weights, const Activations* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    int8_t codes[Block::kElements];
    unpack(weights[b], codes);
    const int products =
        std::inner_product(codes, codes + Block::kElements, activations[b].codes, 0);
    const float scale = to_float(weights[b].scale) * to_float(activations[b].scale);
    sum += scale * static_cast<float>(products) +
           to_float(weights[b].minimum) * sum_of(activations[b]);
  }
  return sum;
}

}  // namespace tb::with_minimum
