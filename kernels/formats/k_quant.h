// What Q2_K to Q6_K and IQ4_XS share: 256 weights in groups, each with an integer scale.
// `unpack(block)`, found in the block's own namespace, gives one of the two forms below.
#pragma once

#include <cstdint>

#include "formats/half.h"
#include "formats/q8_k.h"

namespace tb::k_quant {

constexpr int kElements = 256;

// A weight is scale * scales[group] * code.
template <int Group>
struct Symmetric {
  static constexpr int kGroup = Group;
  Half scale;
  int8_t scales[kElements / kGroup];
  int8_t codes[kElements];
};

// A weight is scale * scales[group] * code - offset_scale * offsets[group].
template <int Group>
struct Affine {
  static constexpr int kGroup = Group;
  Half scale;
  Half offset_scale;
  uint8_t scales[kElements / kGroup];
  uint8_t offsets[kElements / kGroup];
  int8_t codes[kElements];
};

template <class Unpacked>
constexpr bool kHasOffsets = requires(Unpacked block) { block.offsets; };

// Codes lie in [-code_limit, code_limit) and group scales in [-scale_limit, scale_limit).
Symmetric<16> fit_symmetric(const float* values, int code_limit, int scale_limit);
// Codes lie in [0, top_code], and group scales and offsets in [0, top_scale].
template <int Group>
Affine<Group> fit_affine(const float* values, int top_code, int top_scale);

// The first 16 bytes of Q4_K and Q5_K. Groups 0 to 3 have their six bits in one byte; groups 4 to
// 7 have four in the last bytes and two at the top of the others.
struct AffineHeader {
  Half scale;
  Half offset_scale;
  uint8_t groups[12];
};

inline void unpack_header(const AffineHeader& header, Affine<32>& block) {
  const uint8_t* bytes = header.groups;
  block.scale = header.scale;
  block.offset_scale = header.offset_scale;
  for (int g = 0; g < 4; ++g) {
    block.scales[g] = bytes[g] & 63;
    block.offsets[g] = bytes[g + 4] & 63;
    block.scales[g + 4] = (bytes[g + 8] & 15) | (bytes[g] >> 6) << 4;
    block.offsets[g + 4] = bytes[g + 8] >> 4 | (bytes[g + 4] >> 6) << 4;
  }
}

template <class Unpacked>
void dequantize(const Unpacked& block, float* values) {
  for (int g = 0; g < kElements / Unpacked::kGroup; ++g) {
    const float step = to_float(block.scale) * static_cast<float>(block.scales[g]);
    float offset = 0;
    if constexpr (kHasOffsets<Unpacked>) {
      offset = to_float(block.offset_scale) * static_cast<float>(block.offsets[g]);
    }
    for (int i = g * Unpacked::kGroup; i < (g + 1) * Unpacked::kGroup; ++i) {
      values[i] = step * static_cast<float>(block.codes[i]) - offset;
    }
  }
}

constexpr int kLanes = 8;

// Adds element i's scaled product to lane i mod 8.
template <class Unpacked>
void add_products(const Unpacked& block, const int8_t* activations, int32_t* lanes) {
  const int8_t* codes = block.codes;
  for (const int scale : block.scales) {
    int16_t products[Unpacked::kGroup];
    for (int i = 0; i < Unpacked::kGroup; ++i) {
      products[i] = static_cast<int16_t>(*codes++ * *activations++);
    }
    for (int l = 0; l < kLanes; ++l) {
      int sum = 0;
      for (int i = l; i < Unpacked::kGroup; i += kLanes) sum += products[i];
      lanes[l] += scale * sum;
    }
  }
}

template <int Group>
int32_t offset_sum(const Affine<Group>& block, const q8_k::Sum* sums) {
  int32_t sum = 0;
  for (const int offset : block.offsets) {
    for (int i = 0; i < Group / q8_k::kSumGroup; ++i) sum += offset * sums++->value;
  }
  return sum;
}

template <class Block>
float dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  float lanes[kLanes] = {};
  float sum = 0;
  for (int64_t b = 0; b < k / kElements; ++b) {
    const auto block = unpack(weights[b]);
    int32_t products[kLanes] = {};
    add_products(block, activations[b].codes, products);
    const float scale = to_float(block.scale) * activations[b].scale;
    for (int l = 0; l < kLanes; ++l) lanes[l] += scale * static_cast<float>(products[l]);
    if constexpr (kHasOffsets<decltype(block)>) {
      sum -= to_float(block.offset_scale) * activations[b].scale *
             static_cast<float>(offset_sum(block, activations[b].sums));
    }
  }
  for (const float lane : lanes) sum += lane;
  return sum;
}

}  // namespace tb::k_quant
