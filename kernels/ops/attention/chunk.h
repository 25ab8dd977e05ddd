// A chunk of keys, and what the masks say of it.
#pragma once

#include <algorithm>
#include <cmath>

#include "ops/attention/rows.h"

namespace tb::ops {

template <int kLength>
struct Chunk {
  Chunk(const AttentionCall& call, int64_t first_key)
      : first(first_key), length(std::min<int64_t>(kLength, call.key_end - first)) {
    for (int64_t q = 0; q < call.count; ++q) {
      const uint16_t* mask = call.queries[q].mask;
      if (q > 0 && mask == call.queries[q - 1].mask) continue;
      uint16_t biases[kLength] = {};
      if (mask != nullptr && length == kLength) {
        std::memcpy(biases, mask + first, sizeof biases);
      } else if (mask != nullptr) {
        std::memcpy(biases, mask + first, length * sizeof *mask);
      }
      for (int key = 0; key < kLength; ++key) {
        seen[key] |= biases[key] ^ kHidden;
        biased |= biases[key];
      }
    }
    std::fill(seen + length, seen + kLength, 0);
    for (const uint16_t each : seen) any_seen |= each;
  }

  // Writes a row of whole vectors for each key. A row that no query sees may hold anything, and
  // becomes zeros.
  [[gnu::noinline]] void widen(const CacheRows& rows, int64_t head, float* out) const {
    const int64_t size = rows.size;
    const int64_t stride = rows.key_stride;
    const std::byte* row = rows.data + head * rows.head_stride + first * stride;
    with_type_of(rows, [&]<class T>(T /*type*/) {
      for (int64_t key = 0; key < length; ++key, row += stride, out += whole_vectors(size)) {
        if (seen[key] != 0) {
          widen_row<T>(row, size, out);
        } else {
          std::fill_n(out, whole_vectors(size), 0.0F);
        }
      }
    });
  }

  // Brings the rows of some of the next chunk's keys into L2. GCC would drop a call that only
  // prefetches.
  TB_INLINE void fetch_next(const CacheRows& rows, int64_t head, int64_t begin, int64_t end) const {
    const int64_t bytes = cache_row_bytes(rows.type, rows.size);
    for (int64_t key = first + kLength + begin; key < first + kLength + end; ++key) {
      const std::byte* row = rows.data + head * rows.head_stride + key * rows.key_stride;
      for (int64_t at = 0; at < bytes + 63; at += 64)
        __builtin_prefetch(row + std::min(at, bytes - 1), 0, 2);
    }
  }

  // Applies a query's mask to its scores, which are in base two and lie `stride` apart.
  void apply_mask(const Query& query, float* scores, int64_t stride) const {
    if (biased == 0 || query.mask == nullptr) return;
    for (int64_t key = 0; key < length; ++key) {
      const uint16_t bits = query.mask[first + key];
      if (bits == kHidden) {
        scores[key * stride] = -INFINITY;
      } else if (bits != 0) {
        scores[key * stride] += std::numbers::log2e_v<float> * to_float(Half{bits});
      }
    }
  }

  int64_t first;
  int64_t length;
  // These three are true if any of their bits is.
  uint16_t seen[kLength] = {};
  uint16_t any_seen = 0;
  uint16_t biased = 0;
};

}  // namespace tb::ops
