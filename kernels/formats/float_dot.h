// The reference order of the float formats: products in f32, and their sum in f64.
#pragma once

#include <cstdint>

namespace tb {

template <class Block>
float value_of(const Block& block) {
  float value = 0;
  dequantize(block, &value);
  return value;
}

template <class Weights, class Activations>
float float_dot(const Weights* weights, const Activations* activations, int64_t k) {
  double sum = 0;
  for (int64_t i = 0; i < k; ++i) sum += value_of(weights[i]) * value_of(activations[i]);
  return static_cast<float>(sum);
}

}  // namespace tb
