// What the 2-bit and base-3 formats share. All store a weight as a digit one above its value.
#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/half.h"
#include "formats/q8_k.h"
#include "formats/rounding.h"

namespace tb {

// Chooses each value's digit, 0 to 2, and returns the scale.
inline Half quantize_digits(const float* values, int count, uint8_t* digits) {
  const float scale = largest_magnitude(values, count);
  const float inverse = inverse_or_zero(scale);
  for (int i = 0; i < count; ++i) {
    digits[i] = static_cast<uint8_t>(std::clamp(round_away(values[i] * inverse) + 1, 0, 2));
  }
  return to_half(scale);
}

// Q2_0 and PQ2_0: four neighbouring elements in a byte, the first in the lowest bits.
template <class Block>
void unpack_two_bit(const Block& block, int8_t* codes) {
  for (int byte = 0; byte < Block::kElements / 4; ++byte) {
    for (int i = 0; i < 4; ++i) {
      codes[4 * byte + i] = static_cast<int8_t>(((block.codes[byte] >> (2 * i)) & 3) - 1);
    }
  }
}

template <class Block>
void quantize_two_bit(const float* values, Block& block) {
  uint8_t digits[Block::kElements];
  block = {};
  block.scale = quantize_digits(values, Block::kElements, digits);
  for (int i = 0; i < Block::kElements; ++i) block.codes[i / 4] |= digits[i] << (2 * (i % 4));
}

// A run of base-3 bytes. Each is a fraction of 256 whose digits, most significant first, belong
// to elements `Bytes` apart. The bytes are the outer loop, which both compilers vectorize.
template <int Bytes, int Digits>
void unpack_run(const uint8_t (&run)[Bytes], int8_t* codes) {
  for (int i = 0; i < Bytes; ++i) {
    uint8_t fraction = run[i];
    for (int digit = 0; digit < Digits; ++digit) {
      codes[digit * Bytes + i] = static_cast<int8_t>((3 * fraction >> 8) - 1);
      fraction = static_cast<uint8_t>(3 * fraction);
    }
  }
}

template <int Bytes, int Digits>
void pack_run(const uint8_t* digits, uint8_t (&run)[Bytes]) {
  for (int i = 0; i < Bytes; ++i) {
    int value = 0;
    for (int digit = 0; digit < 5; ++digit) {
      value = 3 * value + (digit < Digits ? digits[digit * Bytes + i] : 0);
    }
    run[i] = static_cast<uint8_t>((256 * value + 242) / 243);
  }
}

// PTQ1_0 and TQ1_0: two runs of five digits a byte, then one of four.
template <class Block>
void unpack_base_three(const Block& block, int8_t* codes) {
  unpack_run<sizeof block.head, 5>(block.head, codes);
  unpack_run<sizeof block.middle, 5>(block.middle, codes + 5 * sizeof block.head);
  unpack_run<sizeof block.tail, 4>(block.tail, codes + Block::kElements - 4 * sizeof block.tail);
}

template <class Block>
void quantize_base_three(const float* values, Block& block) {
  uint8_t digits[Block::kElements];
  block.scale = quantize_digits(values, Block::kElements, digits);
  pack_run<sizeof block.head, 5>(digits, block.head);
  pack_run<sizeof block.middle, 5>(digits + 5 * sizeof block.head, block.middle);
  pack_run<sizeof block.tail, 4>(digits + Block::kElements - 4 * sizeof block.tail, block.tail);
}

// TQ1_0 and TQ2_0. `unpack(block, codes)` is found in the block's own namespace.
template <class Block>
float ternary_dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    int8_t codes[Block::kElements];
    unpack(weights[b], codes);
    sum += static_cast<float>(q8_k::integer_dot<Block::kElements>(codes, activations[b].codes)) *
           (to_float(weights[b].scale) * activations[b].scale);
  }
  return sum;
}

}  // namespace tb
