// One call of the attention kernel: queries against a range of keys, for one or more KV heads.
//
// The cache has a row for each key and head, as ggml's has, so one kernel serves our engine and the
// plug-in. Each row is read once for all the queries of its head.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tb::ops {

enum class CacheType : uint8_t { kF32, kF16, kQ8Zero };

constexpr int64_t cache_row_bytes(CacheType type, int64_t size) {
  return type == CacheType::kF32 ? 4 * size : type == CacheType::kF16 ? 2 * size : size / 32 * 34;
}

// Keys or values. Strides are in bytes.
struct CacheRows {
  const std::byte* data;
  CacheType type;
  int64_t size;  // elements in a row; for Q8_0 a multiple of 32
  int64_t key_stride;
  int64_t head_stride;
};

// In a mask: minus infinity in F16.
inline constexpr uint16_t kHidden = 0xfc00;

struct Query {
  const float* head;
  const uint16_t* mask;  // an F16 for each key, which is added to its score; null hides nothing
  float* out;            // zeros if it sees no key
};

struct AttentionCall {
  CacheRows keys;
  CacheRows values;
  int64_t key_begin;
  int64_t key_end;
  float scale;  // of the scores

  // Those of the first KV head. Queries with the same mask should be neighbours.
  const Query* queries;
  int64_t count;
  // Every further KV head has queries with the same masks, so many floats after the last one's.
  int64_t heads;
  int64_t query_stride;
  int64_t out_stride;

  // Gets log2 of the sum of e^score for each query, head by head. With these the results of
  // several ranges of keys can be joined.
  float* log_totals;
  float* scratch;  // on a 64-byte boundary
};

using Attend = void (*)(const AttentionCall& call);

// Up to this many queries, reading the cache takes longer than the arithmetic. A call should then
// have all the heads whose rows lie together in memory.
inline constexpr int64_t kFewQueries = 16;
// More queries in a call save little reading, and waste more work on keys that some cannot see.
inline constexpr int64_t kManyQueries = 128;

// On any tier.
constexpr size_t scratch_floats(const AttentionCall& call) {
  constexpr int64_t kLongest = 64;  // chunk of keys, and block of queries
  const int64_t row = call.keys.size + call.values.size + 2 * kLongest;
  return (call.heads * (call.count + 3) + 3 * kLongest) * row;
}

}  // namespace tb::ops
