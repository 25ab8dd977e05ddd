// Q8_K: 256 activations with one f32 scale, and the sum of every 16 codes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/rounding.h"

namespace tb::q8_k {

constexpr int kSumGroup = 16;

// Blocks may start at any address, so their fields carry no alignment.
struct [[gnu::packed]] Sum {
  int16_t value;
};

struct [[gnu::packed]] Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q8_k";
  float scale;
  int8_t codes[kElements];
  Sum sums[kElements / kSumGroup];
};
static_assert(sizeof(Block) == 292);

// Maps the peak to -127 and returns the scale, which is negative when the peak is positive.
inline float quantize_codes(const float* values, int count, int8_t* codes) {
  const float top = peak(values, count);
  const float factor = top == 0 ? 0 : -127 / top;
  for (int i = 0; i < count; ++i) {
    codes[i] = static_cast<int8_t>(std::min(127, round_even(factor * values[i])));
  }
  return inverse_or_zero(factor);
}

inline void fill_sums(const int8_t* codes, int64_t count, Sum* sums) {
  for (int64_t group = 0; group < count / kSumGroup; ++group) {
    int sum = 0;
    for (int i = 0; i < kSumGroup; ++i) sum += codes[group * kSumGroup + i];
    sums[group].value = static_cast<int16_t>(sum);
  }
}

inline void quantize(const float* values, Block& block) {
  block.scale = quantize_codes(values, Block::kElements, block.codes);
  fill_sums(block.codes, Block::kElements, block.sums);
}

inline void dequantize(const Block& block, float* values) {
  for (int i = 0; i < Block::kElements; ++i) {
    values[i] = static_cast<float>(block.codes[i]) * block.scale;
  }
}

template <int Count>
int32_t integer_dot(const int8_t* weights, const int8_t* activations) {
  int32_t sum = 0;
  for (int i = 0; i < Count; ++i) sum += weights[i] * activations[i];
  return sum;
}

}  // namespace tb::q8_k
