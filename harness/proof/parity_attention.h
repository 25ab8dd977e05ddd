// The attention kernel against its definition in float64, on guarded buffers.
#pragma once

#include <array>
#include <span>

#include "ops/attention/call.h"
#include "proof/parity_call.h"

namespace tb {

enum class Masking : uint8_t {
  kNone,
  kCausal,
  kScattered,  // as with several sequences in one cache; some queries see no key at all
  kBiased,
};

struct AttentionCase {
  ops::CacheType key_type = ops::CacheType::kF16;
  ops::CacheType value_type = ops::CacheType::kF16;
  int64_t key_size = 64;
  int64_t value_size = 64;
  int64_t first_key = 0;
  int64_t keys = 1;
  int64_t heads = 1;
  int64_t queries = 1;
  Masking masking = Masking::kNone;
  float spread = 1;  // the scores' deviation; a large one gives all the weight to a few keys
  Position position = Position::kAtEnd;

  [[nodiscard]] std::string describe() const;
};

// Random operands for one case. A row that no query sees holds NaN.
class GuardedAttention {
 public:
  GuardedAttention(const AttentionCase& shape, uint64_t seed);

  [[nodiscard]] const ops::AttentionCall& call() const { return call_; }

  // After the call. Counts in `parity`, and throws ProofFailure at the first fault.
  void check(Parity& parity) const;

 private:
  enum Buffer : uint8_t { kKeys, kValues, kMasks, kHeads, kOut, kLogTotals, kScratch, kBuffers };

  template <class T>
  std::span<T> place(Buffer buffer, size_t count, size_t alignment = alignof(T));
  void draw_masks(Random& random);
  ops::CacheRows draw_rows(Buffer buffer, ops::CacheType type, int64_t size, Random& random);
  void check_query(int64_t head, int64_t query, Parity& parity) const;

  AttentionCase shape_;
  std::array<GuardedBuffer, kBuffers> buffers_;
  std::array<std::vector<float>, 2> decoded_;  // keys and values, by key and head
  std::vector<ops::Query> queries_;
  std::vector<bool> seen_;  // by key
  ops::AttentionCall call_{};
};

// Counts in `parity` as it goes, and throws ProofFailure at the first fault. A kernel that leaves
// its buffers crashes the caller. An emulated machine takes only every `step`-th case.
void check_attention(ops::Attend attend, uint64_t seed, Parity& parity,
                     const Announce& announce = {}, size_t step = 1);

}  // namespace tb
