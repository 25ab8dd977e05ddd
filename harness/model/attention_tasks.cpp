#include "model/attention_tasks.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>

#include "support/sizes.h"

namespace tb {
namespace {

// Fewer do not repay the barrier before the join.
constexpr int64_t kFewestKeys = 256;

float* aligned_floats(std::vector<float>& storage, size_t count) {
  storage.resize(std::max(storage.size(), count + sizes::kLine / sizeof(float)));
  void* start = storage.data();
  size_t bytes = storage.size() * sizeof(float);
  return static_cast<float*>(std::align(sizes::kLine, count * sizeof(float), start, bytes));
}

ops::CacheRows from_head(ops::CacheRows rows, int64_t head) {
  rows.data += head * rows.head_stride;
  return rows;
}

}  // namespace

AttentionTasks::AttentionTasks(const AttentionWork& work, int threads)
    : work_(work),
      group_(work.heads / work.kv_heads),
      head_parts_(work.kv_heads),
      task_tokens_(work.tokens) {
  const auto threads_per_head = sizes::divide_up<int64_t>(threads, work.kv_heads);
  if (work.tokens == 1 || work.tokens * group_ <= ops::kFewQueries) {
    head_parts_ = std::min<int64_t>(threads, work.kv_heads);
    key_parts_ = std::clamp<int64_t>(work.key_count / kFewestKeys, 1, threads_per_head);
    return;
  }
  const int64_t queries =
      std::clamp(work.tokens * group_ / threads_per_head, 2 * ops::kFewQueries, ops::kManyQueries);
  task_tokens_ = std::max<int64_t>(1, queries / group_);
  token_parts_ = sizes::divide_up(work.tokens, task_tokens_);
}

size_t AttentionTasks::partial_floats() const {
  if (key_parts_ == 1 && work_.sinks == nullptr) return 0;
  return key_parts_ * work_.tokens * work_.heads * (work_.values.size + 1);
}

void AttentionTasks::run(int64_t task, ops::Attend attend, float* partials,
                         Scratch& scratch) const {
  // A head's tasks are neighbours, so that its rows stay in the caches. Late tokens see the most
  // keys, and come first.
  const int64_t first_token = (token_parts_ - 1 - task % token_parts_) * task_tokens_;
  const int64_t head_part = task / token_parts_ % head_parts_;
  const int64_t key_part = task / token_parts_ / head_parts_;
  const int64_t kv_head = work_.kv_heads * head_part / head_parts_;
  const bool is_partial = partial_floats() > 0;
  const ByHead<float> out = is_partial ? partial_results(partials, key_part) : work_.out;

  scratch.queries.clear();
  for (int64_t token = first_token; token < std::min(first_token + task_tokens_, work_.tokens);
       ++token) {
    const uint16_t* mask = work_.mask != nullptr ? work_.mask + token * work_.mask_stride : nullptr;
    for (int64_t head = kv_head * group_; head < (kv_head + 1) * group_; ++head)
      scratch.queries.push_back({work_.queries.at(token, head), mask, out.at(token, head)});
  }
  ops::AttentionCall call{.keys = from_head(work_.keys, kv_head),
                          .values = from_head(work_.values, kv_head),
                          .key_begin = work_.key_count * key_part / key_parts_,
                          .key_end = work_.key_count * (key_part + 1) / key_parts_,
                          .scale = work_.scale,
                          .queries = scratch.queries.data(),
                          .count = std::ssize(scratch.queries),
                          .heads = work_.kv_heads * (head_part + 1) / head_parts_ - kv_head,
                          .query_stride = group_ * work_.queries.head_stride,
                          .out_stride = group_ * out.head_stride,
                          .log_totals = nullptr,
                          .scratch = nullptr};
  scratch.log_totals.resize(call.heads * call.count);
  call.log_totals = scratch.log_totals.data();
  call.scratch = aligned_floats(scratch.floats, ops::scratch_floats(call));
  attend(call);
  for (int64_t i = 0; is_partial && i < call.heads * call.count; ++i) {
    float* row = call.queries[i % call.count].out + i / call.count * call.out_stride;
    row[work_.values.size] = call.log_totals[i];
  }
}

void AttentionTasks::join(int64_t part, int64_t parts, const float* partials) const {
  const int64_t size = work_.values.size;
  const int64_t rows = work_.tokens * work_.heads;
  for (int64_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
    const int64_t token = row / work_.heads;
    const int64_t head = row % work_.heads;
    const auto partial = [&](int64_t i) { return partial_results(partials, i).at(token, head); };
    const float sink =
        work_.sinks != nullptr ? std::numbers::log2e_v<float> * work_.sinks[head] : -INFINITY;
    float highest = std::max(sink, std::numeric_limits<float>::lowest());
    for (int64_t i = 0; i < key_parts_; ++i) highest = std::max(highest, partial(i)[size]);
    float total = std::exp2(sink - highest);
    for (int64_t i = 0; i < key_parts_; ++i) total += std::exp2(partial(i)[size] - highest);

    float* out = work_.out.at(token, head);
    std::fill_n(out, size, 0.0F);
    for (int64_t i = 0; total != 0 && i < key_parts_; ++i) {
      const float* values = partial(i);
      const float share = std::exp2(values[size] - highest) / total;
      for (int64_t j = 0; j < size; ++j) out[j] += share * values[j];
    }
  }
}

}  // namespace tb
