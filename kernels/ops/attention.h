// Causal attention of a block of queries to one KV head, a chunk of keys at a time, with a running
// softmax. Scores and mixing are the same product, whose tile of 6 rows by 2 vectors takes
// 12 + 2 + 1 registers.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/elementwise.h"
#include "ops/floats.h"

namespace tb::ops {

inline constexpr int kTileRows = 6;
// A longer chunk makes the softmax's horizontal steps rarer; this one's scores still fit in L1.
inline constexpr int64_t kKeyChunk = 4 * kKeyBlock;
inline constexpr float kMasked = -std::numeric_limits<float>::infinity();

template <class T>
struct Strided {
  T* data;
  int64_t stride;

  [[nodiscard]] T* row(int64_t index) const { return data + index * stride; }
  [[nodiscard]] Strided from(int64_t index, int64_t column) const {
    return {row(index) + column, stride};
  }
};

template <int Rows, int Vectors, class T>
TB_INLINE void add_tile(Strided<float> a, Strided<T> b, int64_t depth, Strided<float> c) {
  // With `unroll` and its lambdas, GCC would send the sums through the stack around the loop.
  Floats sums[Rows * Vectors];
#pragma GCC unroll 12
  for (int cell = 0; cell < Rows * Vectors; ++cell) {
    sums[cell] = load_floats(c.row(cell / Vectors) + cell % Vectors * kLanes);
  }
  if (depth < 1) __builtin_unreachable();  // a path around the loop would spill them too
  for (int64_t i = 0; i < depth; ++i) {
#pragma GCC unroll 12
    for (int cell = 0; cell < Rows * Vectors; ++cell) {
      sums[cell] = simd::fma(all(a.row(cell / Vectors)[i]),
                             load_floats(b.row(i) + cell % Vectors * kLanes), sums[cell]);
    }
  }
#pragma GCC unroll 12
  for (int cell = 0; cell < Rows * Vectors; ++cell) {
    simd::store(c.row(cell / Vectors) + cell % Vectors * kLanes, sums[cell]);
  }
}

// `b` is `depth` rows, with nothing between them.
template <int Rows, class T>
[[gnu::noinline]] void add_rows(Strided<float> a, Strided<T> b, int64_t depth, Strided<float> c) {
  int64_t column = 0;
  for (; column + 2 * kLanes <= b.stride; column += 2 * kLanes) {
    add_tile<Rows, 2>(a, b.from(0, column), depth, c.from(0, column));
  }
  if (column < b.stride) add_tile<Rows, 1>(a, b.from(0, column), depth, c.from(0, column));
}

// c += a * b
template <class T>
void add_product(Strided<float> a, int64_t rows, Strided<T> b, int64_t depth, Strided<float> c) {
  for (int64_t r = 0; r < rows; r += kTileRows) {
    const int64_t height = std::min<int64_t>(rows - r, kTileRows);
    simd::unroll<kTileRows>([&](auto i) {
      if (height == i + 1) add_rows<i + 1>(a.from(r, 0), b, depth, c.from(r, 0));
    });
  }
}

// Calls use(pointer to the first element), in the type that it has.
template <class Use>
void with_elements(const void* data, bool halves, Use use) {
  halves ? use(static_cast<const Half*>(data)) : use(static_cast<const float*>(data));
}

// One query's softmax so far.
struct RunningSoftmax {
  float highest = kMasked;
  float total = 0;

  // Turns scores into unnormalized weights, and returns the factor by which earlier ones shrink.
  float absorb(float* scores, int64_t n) {
    Floats top = all(highest);
    for (int64_t i = 0; i < n; i += kLanes) top = simd::max(top, load_floats(scores + i));
    const float raised = simd::largest(top);
    Floats sums{};
    for (int64_t i = 0; i < n; i += kLanes) {
      const Floats weights = exponential(load_floats(scores + i) - raised);
      simd::store(scores + i, weights);
      sums += weights;
    }
    const float shrink = exponential(all(highest - raised))[0];
    highest = raised;
    total = total * shrink + simd::sum(sums);
    return shrink;
  }
};

inline void attend(const HeadCache& cache, const Query* queries, int64_t count) {
  alignas(64) float head_storage[kMostQueries * kLargestHead];
  alignas(64) float mixed_storage[kMostQueries * kLargestHead];
  alignas(64) float score_storage[kMostQueries * kKeyChunk];
  const int64_t size = cache.head_size;
  const Strided<float> heads = {head_storage, size};
  const Strided<float> mixed = {mixed_storage, cache.value_stride};
  const Strided<float> scores = {score_storage, kKeyChunk};
  RunningSoftmax softmax[kMostQueries];

  const float scale = 1 / std::sqrt(static_cast<float>(size));
  for (int64_t q = 0; q < count; ++q) scale_into(queries[q].head, scale, size, heads.row(q));
  std::fill(mixed.row(0), mixed.row(count), 0.0F);

  const int64_t keys = queries[count - 1].keys;
  for (int64_t first = 0; first < keys; first += kKeyChunk) {
    const int64_t length = std::min(kKeyChunk, keys - first);
    const int64_t padded = (length + kLanes - 1) / kLanes * kLanes;
    std::fill(scores.row(0), scores.row(count), 0.0F);
    for (int64_t key = 0; key < length; key += kKeyBlock) {
      with_elements(cache.keys, cache.half_keys, [&]<class T>(T* all) {
        add_product<T>(heads, count, {all + (first + key) * size, kKeyBlock}, size,
                       scores.from(0, key));
      });
    }
    for (int64_t q = 0; q < count; ++q) {
      const int64_t visible = std::clamp<int64_t>(queries[q].keys - first, 0, length);
      std::fill(scores.row(q) + visible, scores.row(q) + padded, kMasked);
      scale_into(mixed.row(q), softmax[q].absorb(scores.row(q), padded), size, mixed.row(q));
    }
    for (int64_t key = 0; key < length; key += kKeyBlock) {
      with_elements(cache.values, cache.half_values, [&]<class T>(T* all) {
        add_product<T>(scores.from(0, key), count,
                       {all + (first + key) * cache.value_stride, cache.value_stride},
                       std::min(kKeyBlock, length - key), mixed);
      });
    }
  }
  for (int64_t q = 0; q < count; ++q) {
    scale_into(mixed.row(q), 1 / softmax[q].total, size, queries[q].out);
  }
}

}  // namespace tb::ops
