// Divides one layer's attention among threads. Our engine and the plug-in both use it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/attention/call.h"

namespace tb {

// An array by token and head. Strides count elements.
template <class T>
struct ByHead {
  T* data = nullptr;
  int64_t token_stride = 0;
  int64_t head_stride = 0;

  [[nodiscard]] T* at(int64_t token, int64_t head) const {
    return data + token * token_stride + head * head_stride;
  }
};

struct AttentionWork {
  ops::CacheRows keys{};
  ops::CacheRows values{};
  int64_t key_count = 0;
  int64_t kv_heads = 1;
  int64_t heads = 1;  // a multiple of `kv_heads`
  int64_t tokens = 1;
  float scale = 1;
  ByHead<const float> queries;
  ByHead<float> out;
  const uint16_t* mask = nullptr;  // the first token's, as in ops::Query
  int64_t mask_stride = 0;
  const float* sinks = nullptr;  // for each head the score of a further key, whose value is zero
};

// A task takes some KV heads and some tokens. Where those are too few for the threads it takes only
// a range of the keys, and the ranges' results are joined afterwards.
class AttentionTasks {
 public:
  // One for each thread, which keeps it from task to task.
  struct Scratch {
    std::vector<ops::Query> queries;
    std::vector<float> log_totals;
    std::vector<float> floats;
  };

  AttentionTasks(const AttentionWork& work, int threads);

  [[nodiscard]] int64_t count() const { return key_parts_ * head_parts_ * token_parts_; }

  // What all tasks share; 0 if there is nothing to join. It never falls with more threads.
  [[nodiscard]] size_t partial_floats() const;

  void run(int64_t task, ops::Attend attend, float* partials, Scratch& scratch) const;

  // Comes after all tasks, for each of `parts`, if there are partial results.
  void join(int64_t part, int64_t parts, const float* partials) const;

 private:
  // A partial result is a row of values and then its log total.
  template <class T>
  [[nodiscard]] ByHead<T> partial_results(T* partials, int64_t key_part) const {
    const int64_t row = work_.values.size + 1;
    return {partials + key_part * work_.tokens * work_.heads * row, work_.heads * row, row};
  }

  AttentionWork work_;
  int64_t group_;  // heads for each KV head
  int64_t key_parts_ = 1;
  int64_t head_parts_;
  int64_t token_parts_ = 1;
  int64_t task_tokens_;
};

}  // namespace tb
