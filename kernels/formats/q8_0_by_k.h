// Q8_0 weights by Q8_K and Q8_KS activations. Both references accumulate in f64.
#pragma once

#include <cstdint>

#include "formats/q8_0.h"
#include "formats/q8_k.h"
#include "formats/q8_ks.h"

namespace tb::q8_0 {

inline float reference_dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  double sum = 0;
  for (int64_t b = 0; b < k / q8_k::Block::kElements; ++b) {
    float block_sum = 0;
    for (int i = 0; i < q8_k::Block::kElements; i += Block::kElements, ++weights) {
      block_sum += to_float(weights->scale) *
                   static_cast<float>(integer_dot(activations[b].codes + i, *weights));
    }
    sum += activations[b].scale * block_sum;
  }
  return static_cast<float>(sum);
}

inline float reference_dot(const Block* weights, const q8_ks::Block* activations, int64_t k) {
  const q8_ks::Row row(activations, k);
  double sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    sum += to_float(weights[b].scale) * row.scales[b].value *
           static_cast<float>(integer_dot(row.codes + b * Block::kElements, weights[b]));
  }
  return static_cast<float>(sum);
}

}  // namespace tb::q8_0
