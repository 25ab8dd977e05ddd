// Attention for a few queries, with a row's elements along the vectors.
//
// Memory sets the pace, so rows go from the cache straight into registers, and all the heads take
// each few keys in turn: ggml's cache, in which a key's heads lie together, is then read from front
// to back. Queries come in quads, the last one padded. A vector of scores is some keys by a quad.
#pragma once

#include "ops/attention/arithmetic.h"
#include "ops/attention/chunk.h"
#include "ops/elementwise.h"
#include "tiers/permute.h"

namespace tb::ops {

// Element i of the result is the sum of vectors[i].
template <int kCount>
TB_INLINE Floats sum_each(const Floats* vectors) {
  if constexpr (kCount == 1) {
    return vectors[0];
  } else {
    const Floats first = sum_each<kCount / 2>(vectors);
    const Floats second = sum_each<kCount / 2>(vectors + kCount / 2);
    return simd::permute(first, second, [](int i) { return 2 * i; }) +
           simd::permute(first, second, [](int i) { return 2 * i + 1; });
  }
}

// Gives every element the highest of those at the same place in their quads.
template <int kSpan = kLanes / 2>
TB_INLINE Floats highest_by_query(Floats scores) {
  if constexpr (kSpan < 4) {
    return scores;
  } else {
    return highest_by_query<kSpan / 2>(
        simd::max(scores, simd::permute(scores, [](int i) { return i ^ kSpan; })));
  }
}

class FewQueries {
 public:
  // A row must be whole vectors.
  static bool takes(const AttentionCall& call) {
    return call.count <= kFewQueries && call.keys.size % kLanes == 0 &&
           call.values.size % kLanes == 0;
  }

  explicit FewQueries(const AttentionCall& call)
      : call_(call),
        head_quads_((call.count + 3) / 4),
        quads_(call.heads * head_quads_),
        queries_(call.scratch),
        mixed_(queries_ + 4 * quads_ * call.keys.size),
        totals_(mixed_ + 4 * quads_ * call.values.size),
        highest_(totals_ + quads_ * kLanes),
        scores_(highest_ + quads_ * kLanes) {}

  void run() {
    std::fill(queries_, highest_, 0.0F);
    std::fill(highest_, scores_, kNoScore);
    for_each_query([&](int64_t head, int64_t q, int64_t place) {
      scale_into(call_.queries[q].head + head * call_.query_stride,
                 call_.scale * std::numbers::log2e_v<float>, call_.keys.size,
                 queries_ + place * call_.keys.size);
    });
    for (int64_t first = call_.key_begin; first < call_.key_end; first += kChunkKeys) {
      if (const Keys chunk(call_, first); chunk.any_seen != 0) add_chunk(chunk);
    }
    for_each_query([&](int64_t head, int64_t q, int64_t place) {
      const int64_t lane = place / 4 * kLanes + place % 4;
      float total = 0;
      for (int64_t i = 0; i < kLanes; i += 4) total += totals_[lane + i];
      scale_into(mixed_ + place * call_.values.size,
                 normalizer(highest_[lane], total, call_.log_totals[head * call_.count + q]),
                 call_.values.size, call_.queries[q].out + head * call_.out_stride);
    });
  }

 private:
  static constexpr int kChunkKeys = 32;
  static constexpr int kScoredKeys = kLanes / 4;  // at a time, with a register for each score
  static constexpr int kMixedKeys = 8;            // repay loading and storing the sums
  static constexpr int64_t kLeadBytes = 8192;
  using Keys = Chunk<kChunkKeys>;

  // Calls use(head, the query's number in it, its place among all the quads' queries).
  template <class Use>
  void for_each_query(Use use) const {
    for (int64_t head = 0; head < call_.heads; ++head) {
      for (int64_t q = 0; q < call_.count; ++q) use(head, q, 4 * head * head_quads_ + q);
    }
  }

  // How far ahead rows are fetched, in bytes.
  [[nodiscard]] int64_t lead(const CacheRows& rows) const {
    const int64_t keys = kLeadBytes / (call_.heads * cache_row_bytes(rows.type, rows.size));
    return std::max<int64_t>(kMixedKeys, keys) * rows.key_stride;
  }

  void add_chunk(const Keys& chunk) {
    with_type_of(call_.keys, [&]<class T>(T /*type*/) { score<T>(chunk); });
    if (chunk.biased != 0) {
      for_each_query([&](int64_t /*head*/, int64_t q, int64_t place) {
        chunk.apply_mask(call_.queries[q], scores_of(place / 4) + place % 4, 4);
      });
    }
    for (int64_t quad = 0; quad < quads_; ++quad) {
      std::fill(scores_of(quad) + 4 * chunk.length, scores_of(quad + 1), -INFINITY);
      weigh(quad);
    }
    with_type_of(call_.values, [&]<class T>(T /*type*/) { mix<T>(chunk); });
  }

  [[nodiscard]] float* scores_of(int64_t quad) const { return scores_ + quad * 4 * kChunkKeys; }

  template <class T>
  TB_HOT_LOOP void score(const Keys& chunk) const {
    constexpr int kStep = std::is_same_v<T, q8_0::Block> ? 32 / kLanes : 1;  // vectors
    const CacheRows rows = call_.keys;
    const int64_t ahead = lead(rows);
    const int64_t bytes = cache_row_bytes(rows.type, rows.size);
    if (rows.size < 1) __builtin_unreachable();  // a path around the loop would spill the sums
    for (int64_t key = 0; key < chunk.length; key += kScoredKeys) {
      const std::byte* row[kScoredKeys];
      for (int r = 0; r < kScoredKeys; ++r)
        row[r] = rows.data + (chunk.first + std::min(key + r, chunk.length - 1)) * rows.key_stride;
      const float* queries = queries_;
      float* scores = scores_ + 4 * key;
      for (int64_t head = call_.heads; head > 0; --head) {
        for (int64_t at = 0; at < bytes; at += 64) {
          for (const std::byte* each : row) __builtin_prefetch(each + ahead + at);
        }
        for (int64_t quad = head_quads_; quad > 0; --quad) {
          Floats sums[kLanes] = {};
          for (int64_t i = 0; i < rows.size; i += kStep * kLanes) {
#pragma GCC unroll 32
            for (int j = 0; j < kStep * kLanes; ++j) {
              const int cell = j % kLanes;
              const float* query = queries + cell % 4 * rows.size + i + j / kLanes * kLanes;
              sums[cell] = simd::fma(load_floats(query),
                                     load_elements<T>(row[cell / 4], i, j / kLanes), sums[cell]);
            }
          }
          simd::store(scores, sum_each<kLanes>(sums));
          queries += 4 * rows.size;
          scores += int64_t{4} * kChunkKeys;
        }
        for (const std::byte*& each : row) each += rows.head_stride;
      }
    }
  }

  // Turns a quad's scores into weights. At a new highest score, a query's earlier weights shrink.
  TB_INLINE void weigh(int64_t quad) {
    float* const scores = scores_of(quad);
    const Floats before = load_floats(highest_ + quad * kLanes);
    Floats highest = before;
    for (int i = 0; i < 4 * kChunkKeys; i += kLanes)
      highest = simd::max(highest, load_floats(scores + i));
    highest = highest_by_query(highest);
    Floats total = load_floats(totals_ + quad * kLanes);
    if (any_is_not_zero(highest - before)) {
      const Floats shrink = power_of_two(before - highest);
      simd::store(highest_ + quad * kLanes, highest);
      total *= shrink;
      for (int q = 0; q < 4; ++q) {
        float* mixed = mixed_ + (4 * quad + q) * call_.values.size;
        scale_into(mixed, shrink[q], call_.values.size, mixed);
      }
    }
    for (int i = 0; i < 4 * kChunkKeys; i += kLanes) {
      const Floats weights = power_of_two(load_floats(scores + i) - highest);
      simd::store(scores + i, weights);
      total += weights;
    }
    simd::store(totals_ + quad * kLanes, total);
  }

  template <class T>
  TB_HOT_LOOP void mix(const Keys& chunk) const {
    const CacheRows rows = call_.values;
    const int64_t ahead = lead(rows);
    const int64_t bytes = cache_row_bytes(rows.type, rows.size);
    for (int64_t key = 0; key < chunk.length; key += kMixedKeys) {
      const std::byte* first = rows.data + (chunk.first + key) * rows.key_stride;
      for (int64_t quad = 0; quad < quads_; first += rows.head_stride) {
        for (int64_t at = 0; at < bytes; at += 64) {
          for (int r = 0; r < kMixedKeys; ++r)
            __builtin_prefetch(first + r * rows.key_stride + ahead + at);
        }
        for (const int64_t end = quad + head_quads_; quad < end; ++quad) {
          int64_t at = 0;
          for (; at + kTileVectors * kLanes <= rows.size; at += kTileVectors * kLanes)
            mix_tile<T, kTileVectors>(rows, first, at, quad, key, chunk.seen);
          for (; at < rows.size; at += kLanes)
            mix_tile<T, 1>(rows, first, at, quad, key, chunk.seen);
        }
      }
    }
  }

  // A row that no query sees may hold anything, and is skipped.
  template <class T, int kVectors>
  TB_INLINE void mix_tile(const CacheRows& rows, const std::byte* row, int64_t at, int64_t quad,
                          int64_t first_key, const uint16_t* seen) const {
    float* const mixed = mixed_ + 4 * quad * rows.size + at;
    const float* const weights = scores_of(quad);
    Floats sums[4 * kVectors];
#pragma GCC unroll 16
    for (int cell = 0; cell < 4 * kVectors; ++cell)
      sums[cell] = load_floats(mixed + cell % 4 * rows.size + cell / 4 * kLanes);
#pragma GCC unroll 1
    for (int64_t key = first_key; key < first_key + kMixedKeys; ++key, row += rows.key_stride) {
      if (seen[key] == 0) [[unlikely]]
        continue;
#pragma GCC unroll 16
      for (int cell = 0; cell < 4 * kVectors; ++cell) {
        sums[cell] = simd::fma(all(weights[4 * key + cell % 4]),
                               load_elements<T>(row, at, cell / 4), sums[cell]);
      }
    }
#pragma GCC unroll 16
    for (int cell = 0; cell < 4 * kVectors; ++cell)
      simd::store(mixed + cell % 4 * rows.size + cell / 4 * kLanes, sums[cell]);
  }

  const AttentionCall& call_;
  int64_t head_quads_;
  int64_t quads_;  // of all heads
  // In the scratch. A quad has one vector of totals, whose keys are summed at the end.
  float* queries_;
  float* mixed_;
  float* totals_;
  float* highest_;
  float* scores_;
};

}  // namespace tb::ops
