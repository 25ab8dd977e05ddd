#include "model/config.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/gguf_cursor.h"
#include "ops/model_ops.h"
#include "support/error.h"

namespace tb {
namespace {

std::vector<Architecture> architectures() {
  constexpr unsigned kQwen3 = kHeadNorms | kRopeHalves;
  constexpr unsigned kQwen35 =
      kQwen3 | kRecurrentLayers | kGatedAttention | kRopeSections | kPredictionLayers;
  return {
      {"llama"},
      {"qwen3", kQwen3},
      {"qwen3moe", kQwen3 | kRoutedExperts},
      {"qwen35", kQwen35, "post_attention_norm.weight"},
      {"qwen35moe", kQwen35 | kRoutedExperts | kSharedExpert, "post_attention_norm.weight"},
  };
}

constexpr int64_t kMostLayers = 1 << 10;
constexpr int64_t kMostHeads = 1 << 10;
constexpr int64_t kMostExperts = 1 << 12;
constexpr int64_t kLargestWidth = 1 << 18;
constexpr int64_t kLargestVocabulary = 1 << 22;
constexpr int64_t kMostTaps = 16;
constexpr int64_t kLongestContext = 1 << 30;

struct ConfigChecks {
  const std::string& source;

  void require(bool holds, std::string_view rule) const {
    if (!holds) throw InputError(fmt::format("{}: {}", source, rule));
  }

  void range(std::string_view what, int64_t value, int64_t most) const {
    require(value >= 1 && value <= most,
            fmt::format("{} is {}, outside 1 to {}", what, value, most));
  }

  void multiple(std::string_view what, int64_t value, int64_t unit) const {
    require(value % unit == 0, fmt::format("{} is {}, not a multiple of {}", what, value, unit));
  }

  void above(std::string_view what, double value, double bound) const {
    require(std::isfinite(value) && value > bound,
            fmt::format("{} is {}, not a finite number above {}", what, value, bound));
  }
};

void check_rope(const ModelConfig& config, const ConfigChecks& check) {
  const RopeConfig& rope = config.rope;
  check.range("the RoPE dimension count", rope.dimensions, config.head_size);
  check.multiple("the RoPE dimension count", rope.dimensions, 2);
  check.above("the RoPE base", rope.base, 1);
  check.above("the RoPE scaling factor", rope.linear_factor, 0);
  check.above("the RoPE attention factor", rope.attention_factor, 0);
  if (rope.yarn_factor == 0) return;
  check.above("the YaRN factor", rope.yarn_factor, 0);
  check.require(rope.yarn_context > 0, "YaRN needs the original context length");
  check.require(
      static_cast<double>(rope.yarn_context) * std::max(rope.yarn_factor, 1.0) <= kLongestContext,
      fmt::format("YaRN's context is above the limit of {} tokens", kLongestContext));
}

void check_recurrent(const RecurrentConfig& recurrent, const ConfigChecks& check) {
  check.range("the recurrent key head count", recurrent.key_heads, kMostHeads);
  check.range("the recurrent value head count", recurrent.value_heads, kMostHeads);
  check.multiple("the recurrent value head count", recurrent.value_heads, recurrent.key_heads);
  check.range("the recurrent head size", recurrent.head_size, ops::kLargestHead);
  check.multiple("the recurrent head size", recurrent.head_size, ops::kWidestVector);
  check.range("the convolution's tap count", recurrent.convolution, kMostTaps);
}

}  // namespace

Architecture architecture_named(std::string_view name, const std::string& source) {
  std::string list;
  for (const Architecture& known : architectures()) {
    if (known.name == name) return known;
    list += (list.empty() ? "" : ", ") + known.name;
  }
  throw InputError(fmt::format("{}: the architecture {} is not supported; these are: {}", source,
                               in_quotes(name), list));
}

void check_sizes(const ModelConfig& config, const std::string& source) {
  const ConfigChecks check = {source};
  check.range("the layer count", config.layers, kMostLayers);
  check.range("the hidden size", config.hidden, kLargestWidth);
  check.range("the vocabulary", config.vocabulary, kLargestVocabulary);
  check.range("the expert count", config.experts, kMostExperts);
  // Some architectures have no feed-forward layer.
  if (config.feed_forward != 0) {
    check.range("the feed-forward width", config.feed_forward, kLargestWidth);
  }
}

void check_config(const ModelConfig& config, const std::string& source) {
  check_sizes(config, source);
  const ConfigChecks check = {source};
  check.range("the attention interval", config.period, kMostLayers);
  check.range("the feed-forward width", config.feed_forward, kLargestWidth);
  check.range("the head count", config.heads, kMostHeads);
  check.range("the KV head count", config.kv_heads, config.heads);
  check.multiple("the head count", config.heads, config.kv_heads);
  check.range("the head size", config.head_size, ops::kLargestHead);
  if (!config.routed()) check.range("the expert count", config.experts, 1);
  check.range("the count of experts used", config.experts_used, config.experts);
  if (config.shared_feed_forward != 0) {
    check.range("the shared expert's width", config.shared_feed_forward, kLargestWidth);
  }
  check.above("the norm's epsilon", config.epsilon, 0);
  check_rope(config, check);
  if (config.hybrid()) check_recurrent(config.recurrent, check);
}

}  // namespace tb
