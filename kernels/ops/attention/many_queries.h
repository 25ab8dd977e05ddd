// Attention for many queries, each in one lane of the vectors.
//
// Keys and values are then broadcast from their rows as they are, and the softmax has no horizontal
// step. Queries, scores and results are transposed, in blocks of one tile's width.
#pragma once

#include "ops/attention/arithmetic.h"
#include "ops/attention/chunk.h"

namespace tb::ops {

class ManyQueries {
 public:
  ManyQueries(const AttentionCall& call, int64_t head)
      : call_(call),
        head_(head),
        lanes_(whole_vectors(call.count)),
        queries_(call.scratch),
        mixed_(queries_ + lanes_ * call.keys.size),
        highest_(mixed_ + lanes_ * call.values.size),
        totals_(highest_ + lanes_),
        scores_(totals_ + lanes_),
        keys_(scores_ + kChunkKeys * kBlock),
        values_(keys_ + kChunkKeys * whole_vectors(call.keys.size)) {}

  void run() {
    begin();
    for (int64_t first = call_.key_begin; first < call_.key_end; first += kChunkKeys) {
      const Keys chunk(call_, first);
      if (chunk.any_seen == 0) continue;
      chunk.widen(call_.keys, head_, keys_);
      chunk.widen(call_.values, head_, values_);
      for (int64_t block = 0; block < lanes_; block += kBlock) add_chunk(chunk, block);
    }
    finish();
  }

 private:
  static constexpr int64_t kBlock = kTileVectors * kLanes;
  static constexpr int kChunkKeys = 8 * kTileRows;  // whose scores and rows fit in L1
  using Keys = Chunk<kChunkKeys>;

  // Of the block that holds the query. Only the last is narrower than a tile.
  [[nodiscard]] int64_t width(int64_t query) const {
    return std::min(kBlock, lanes_ - query / kBlock * kBlock);
  }
  // The query's first element, in an array with `size` of them for each.
  static int64_t place(int64_t query, int64_t size) {
    return query / kBlock * kBlock * size + query % kBlock;
  }

  void begin() {
    std::fill(queries_, scores_, 0.0F);
    std::fill_n(highest_, lanes_, kNoScore);
    const float scale = call_.scale * std::numbers::log2e_v<float>;
    for (int64_t q = 0; q < call_.count; ++q) {
      const float* source = call_.queries[q].head + head_ * call_.query_stride;
      float* target = queries_ + place(q, call_.keys.size);
      for (int64_t i = 0; i < call_.keys.size; ++i) target[i * width(q)] = scale * source[i];
    }
  }

  void add_chunk(const Keys& chunk, int64_t block) {
    const int64_t columns = width(block);
    const int64_t key_size = call_.keys.size;
    const int64_t value_size = call_.values.size;
    // All at once, they would fill the queue of misses and stall the core.
    const int64_t begin = kChunkKeys * block / lanes_;
    const int64_t end = kChunkKeys * (block + columns) / lanes_;
    chunk.fetch_next(call_.keys, head_, begin, end);
    FloatProduct{.a = keys_,
                 .a_row_stride = whole_vectors(key_size),
                 .a_depth_stride = 1,
                 .b = queries_ + block * key_size,
                 .c = scores_,
                 .columns = columns,
                 .depth = key_size,
                 .adds = false}
        .run(chunk.length);
    for (int64_t q = 0; chunk.biased != 0 && q < std::min(columns, call_.count - block); ++q)
      chunk.apply_mask(call_.queries[block + q], scores_ + q, columns);
    with_constant_count<kTileVectors>(columns / kLanes,
                                      [&](auto vectors) { weigh<vectors>(chunk.length, block); });
    chunk.fetch_next(call_.values, head_, begin, end);
    FloatProduct{.a = values_,
                 .a_row_stride = 1,
                 .a_depth_stride = whole_vectors(value_size),
                 .b = scores_,
                 .c = mixed_ + block * value_size,
                 .columns = columns,
                 .depth = chunk.length,
                 .adds = true}
        .run(value_size);
  }

  // Turns scores into weights. Where a query has a new highest score, its earlier weights shrink.
  template <int kVectors>
  TB_HOT_LOOP void weigh(int64_t keys, int64_t block) {
    constexpr int64_t kColumns = kVectors * kLanes;
    float* const scores = scores_;
    Floats highest[kVectors], totals[kVectors];
    simd::unroll<kVectors>(
        [&](auto v) { highest[v] = load_floats(highest_ + block + v * kLanes); });
    for (float* at = scores; at < scores + keys * kColumns; at += kColumns) {
      simd::unroll<kVectors>(
          [&](auto v) { highest[v] = simd::max(highest[v], load_floats(at + v * kLanes)); });
    }
    simd::unroll<kVectors>([&](auto v) {
      const int64_t query = block + v * kLanes;
      const Floats rise = highest[v] - load_floats(highest_ + query);
      simd::store(highest_ + query, highest[v]);
      totals[v] = load_floats(totals_ + query);
      if (!any_is_not_zero(rise)) return;
      const Floats shrink = power_of_two(-rise);
      totals[v] *= shrink;
      float* mixed = mixed_ + place(query, call_.values.size);
      for (int64_t left = call_.values.size; left > 0; --left, mixed += kColumns)
        simd::store(mixed, shrink * load_floats(mixed));
    });
    for (float* at = scores; at < scores + keys * kColumns; at += kColumns) {
      simd::unroll<kVectors>([&](auto v) {
        const Floats weights = power_of_two(load_floats(at + v * kLanes) - highest[v]);
        simd::store(at + v * kLanes, weights);
        totals[v] += weights;
      });
    }
    simd::unroll<kVectors>([&](auto v) { simd::store(totals_ + block + v * kLanes, totals[v]); });
  }

  void finish() const {
    for (int64_t q = 0; q < call_.count; ++q) {
      const float factor =
          normalizer(highest_[q], totals_[q], call_.log_totals[head_ * call_.count + q]);
      const float* source = mixed_ + place(q, call_.values.size);
      float* target = call_.queries[q].out + head_ * call_.out_stride;
      for (int64_t i = 0; i < call_.values.size; ++i) target[i] = factor * source[i * width(q)];
    }
  }

  const AttentionCall& call_;
  int64_t head_;
  int64_t lanes_;  // the queries, with padding
  // In the scratch.
  float* queries_;
  float* mixed_;
  float* highest_;
  float* totals_;
  float* scores_;
  float* keys_;
  float* values_;
};

}  // namespace tb::ops
