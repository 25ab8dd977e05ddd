// However attention is divided among threads, it gives its definition's results.
#include "model/attention_tasks.h"

#include <cmath>

#include "model/model_fixtures.h"
#include "model/shared_code.h"

namespace tb::test {
namespace {

constexpr int64_t kHeadSize = 32;
constexpr int64_t kCachedKeys = 1100;

struct CausalLayer {
  CausalLayer(int64_t kv_heads, int64_t group, int64_t tokens, bool has_sinks)
      : keys(gaussian(kCachedKeys * kv_heads * kHeadSize, 1)),
        values(gaussian(keys.size(), 2)),
        queries(gaussian(tokens * kv_heads * group * kHeadSize, 3)),
        sinks(gaussian(kv_heads * group, 4)),
        out(queries.size()),
        mask(kCachedKeys + tokens, ops::kHidden) {
    // The last 400 keys are hidden from everyone, so that some ranges of keys are empty.
    std::fill_n(mask.begin(), kCachedKeys - 400, 0);
    for (float& sink : sinks) sink += 6;
    const int64_t heads = kv_heads * group;
    const auto rows = [&](const std::vector<float>& cache) {
      return ops::CacheRows{reinterpret_cast<const std::byte*>(cache.data()), ops::CacheType::kF32,
                            kHeadSize, 4 * kv_heads * kHeadSize, 4 * kHeadSize};
    };
    work = {.keys = rows(keys),
            .values = rows(values),
            .key_count = kCachedKeys,
            .kv_heads = kv_heads,
            .heads = heads,
            .tokens = tokens,
            .scale = 0.3F,
            .queries = {queries.data(), heads * kHeadSize, kHeadSize},
            .out = {out.data(), heads * kHeadSize, kHeadSize},
            .mask = &mask[tokens - 1],
            .mask_stride = -1,
            .sinks = has_sinks ? sinks.data() : nullptr};
  }

  [[nodiscard]] std::vector<float> by_definition() const {
    std::vector<float> results;
    for (int64_t row = 0; row < work.tokens * work.heads; ++row) {
      const int64_t head = row % work.heads;
      std::vector<double> sums(kHeadSize);
      double total = work.sinks != nullptr ? std::exp(sinks[head]) : 0;
      for (int64_t key = 0; work.mask[key - row / work.heads] == 0; ++key) {
        const int64_t at = (key * work.kv_heads + head * work.kv_heads / work.heads) * kHeadSize;
        double score = 0;
        for (int64_t i = 0; i < kHeadSize; ++i)
          score += queries[row * kHeadSize + i] * keys[at + i];
        const double weight = std::exp(work.scale * score);
        total += weight;
        for (int64_t i = 0; i < kHeadSize; ++i) sums[i] += weight * values[at + i];
      }
      for (const double sum : sums) results.push_back(static_cast<float>(sum / total));
    }
    return results;
  }

  std::vector<float> keys, values, queries, sinks, out;
  std::vector<uint16_t> mask;
  AttentionWork work;
};

TEST(AttentionTasks, GiveTheSameResultsOnAnyNumberOfThreads) {
  for (const auto& [kv_heads, group, tokens] :
       {std::tuple(3, 4, 1), {1, 20, 1}, {2, 1, 5}, {2, 3, 7}, {2, 4, 45}}) {
    for (const bool has_sinks : {false, true}) {
      CausalLayer layer(kv_heads, group, tokens, has_sinks);
      const std::vector<float> expected = layer.by_definition();
      size_t most_partials = 0;
      for (const int threads : {1, 2, 5, 96}) {
        std::ranges::fill(layer.out, NAN);
        const AttentionTasks tasks(layer.work, threads);
        EXPECT_GE(tasks.partial_floats(), std::exchange(most_partials, tasks.partial_floats()));
        std::vector<float> partials(tasks.partial_floats(), NAN);
        AttentionTasks::Scratch scratch;
        for (int64_t task = 0; task < tasks.count(); ++task)
          tasks.run(task, model_ops().attend, partials.data(), scratch);
        for (int thread = 0; !partials.empty() && thread < threads; ++thread)
          tasks.join(thread, threads, partials.data());
        EXPECT_LT(largest_gap(layer.out, expected), 1e-5)
            << kv_heads << " x " << group << " heads, " << tokens << " tokens, " << threads;
      }
    }
  }
}

TEST(AttentionTasks, AreEnoughForManyThreads) {
  for (const int64_t tokens : {1, 256}) {
    const AttentionWork work{.key_count = 8192, .kv_heads = 4, .heads = 32, .tokens = tokens};
    EXPECT_GE(AttentionTasks(work, 96).count(), 96) << tokens;
  }
}

}  // namespace
}  // namespace tb::test
