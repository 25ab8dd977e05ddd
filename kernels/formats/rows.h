// Whole rows from single blocks. `quantize` and `dequantize` are found in the block's namespace.
#pragma once

#include <cstdint>

namespace tb {

template <class Block>
void quantize_blocks(const float* values, void* row, int64_t k) {
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    quantize(values + b * Block::kElements, static_cast<Block*>(row)[b]);
  }
}

template <class Block>
void dequantize_blocks(const void* row, float* values, int64_t k) {
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    dequantize(static_cast<const Block*>(row)[b], values + b * Block::kElements);
  }
}

}  // namespace tb
