// The rows of a cache, read as vectors of floats.
#pragma once

#include "formats/q8_0.h"
#include "ops/floats.h"

namespace tb::ops {

constexpr int64_t whole_vectors(int64_t floats) { return (floats + kLanes - 1) / kLanes * kLanes; }

// Of a row of T, the vector that is so many after element `at`, a multiple of their width in all.
// Vectors of one block then share the conversion of its scale.
template <class T>
TB_INLINE Floats load_elements(const std::byte* row, int64_t at, int64_t vectors = 0) {
  const int64_t offset = vectors * kLanes;
  if constexpr (std::is_same_v<T, q8_0::Block>) {
    const q8_0::Block* block = reinterpret_cast<const T*>(row) + (at >> 5) + offset / 32;
    return simd::leading_half(block) * load_floats(block->codes + (at & 31) + offset % 32);
  } else {
    return load_floats(reinterpret_cast<const T*>(row) + at + offset);
  }
}

// Writes whole vectors, the last one padded with zeros.
template <class T>
TB_INLINE void widen_row(const std::byte* row, int64_t size, float* out) {
  int64_t i = 0;
  for (; i + kLanes <= size; i += kLanes) simd::store(out + i, load_elements<T>(row, i));
  if constexpr (!std::is_same_v<T, q8_0::Block>) {
    if (i == size) return;
    T last[kLanes] = {};
    std::memcpy(last, row + i * sizeof(T), (size - i) * sizeof(T));
    simd::store(out + i, load_floats(last));
  }
}

// Calls use(T{}) with the type of the rows' elements or blocks.
template <class Use>
TB_INLINE void with_type_of(const CacheRows& rows, Use use) {
  if (rows.type == CacheType::kF32) {
    use(float{});
  } else if (rows.type == CacheType::kF16) {
    use(Half{});
  } else {
    use(q8_0::Block{});
  }
}

}  // namespace tb::ops
