#include "model/attention.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "model/shared_code.h"
#include "model/synthetic.h"
#include "support/error.h"
#include "support/random.h"

namespace tb {
namespace {

// Writes the rows that begin at the key's, from `count` floats.
void store_rows(const ops::CacheRows& rows, int64_t key, int64_t head, const float* values,
                int64_t count) {
  // The kernel only reads the cache, and the engine owns it.
  auto* row = const_cast<std::byte*>(rows.data) + key * rows.key_stride + head * rows.head_stride;
  if (rows.type == ops::CacheType::kF32) {
    std::memcpy(row, values, count * sizeof(float));
  } else if (rows.type == ops::CacheType::kF16) {
    model_ops().store_halves(row, values, count);
  } else {
    static const tb_quantizer& quantizer = best_quantizer(*find_format("q8_0"));
    quantizer.quantize(values, row, count);
  }
}

// YaRN leaves the fast pairs alone, slows the slow ones by its factor, and blends those between.
double yarn_slowdown(const RopeConfig& rope, double pair) {
  const auto dimensions = static_cast<double>(rope.dimensions);
  const auto pair_that_turns = [&](double times) {
    const double wavelengths =
        static_cast<double>(rope.yarn_context) / (2 * std::numbers::pi * times);
    return dimensions * std::log(wavelengths) / (2 * std::log(rope.base));
  };
  const double low = std::max(0.0, std::floor(pair_that_turns(32)));
  const double high = std::min(dimensions - 1, std::ceil(pair_that_turns(1)));
  const double blend = std::clamp((pair - low) / std::max(0.001, high - low), 0.0, 1.0);
  return 1 - blend + blend / rope.yarn_factor;
}

// For each position in turn, the pairs' cosines and then their sines. `divisors` may be null.
std::vector<float> rope_table(const RopeConfig& rope, const float* divisors, int64_t positions) {
  const bool yarn = rope.yarn_factor != 0;
  const double magnitude =
      rope.attention_factor * (1 + 0.1 * std::log(std::max(rope.yarn_factor, 1.0)));
  const int64_t pairs = rope.dimensions / 2;
  std::vector<float> table(positions * rope.dimensions);
  for (int64_t j = 0; j < pairs; ++j) {
    const auto pair = static_cast<double>(j);
    double frequency = std::pow(rope.base, -pair / static_cast<double>(pairs)) / rope.linear_factor;
    if (divisors != nullptr) frequency /= divisors[j];
    if (yarn) frequency *= yarn_slowdown(rope, pair);
    for (int64_t position = 0; position < positions; ++position) {
      const double angle = static_cast<double>(position) * frequency;
      float* turns = &table[position * rope.dimensions];
      turns[j] = static_cast<float>(magnitude * std::cos(angle));
      turns[pairs + j] = static_cast<float>(magnitude * std::sin(angle));
    }
  }
  return table;
}

}  // namespace

Attention::Attention(const ModelConfig& config, Multiplier& multiplier, const float* rope_divisors,
                     int64_t context, KvTypes types)
    : config_(config),
      multiplier_(multiplier),
      types_(types),
      capacity_(context),
      query_stride_(config.has(kGatedAttention) ? 2 * config.head_size : config.head_size),
      rope_table_(rope_table(config.rope, rope_divisors, context)),
      cache_(cache_bytes(config, context, types)),
      causal_mask_(2 * context, ops::kHidden),
      scratch_(multiplier.pool().size()) {
  const bool has_blocks =
      types.keys == ops::CacheType::kQ8Zero || types.values == ops::CacheType::kQ8Zero;
  if (has_blocks && config.head_size % 32 != 0) {
    throw InputError(fmt::format("a q8_0 cache has blocks of 32, and this model has heads of {}",
                                 config.head_size));
  }
  std::fill_n(causal_mask_.begin(), context, 0);
  // Decoding would otherwise fault pages in as it goes.
  std::fill_n(cache_.data(), cache_.size(), std::byte{0});
}

size_t Attention::cache_bytes(const ModelConfig& config, int64_t context, KvTypes types) {
  return config.layers / config.period * config.kv_heads * context * types.bytes(config.head_size);
}

// Each KV head has all its keys, and then all its values.
std::pair<ops::CacheRows, ops::CacheRows> Attention::cache(int64_t layer) const {
  const int64_t size = config_.head_size;
  const int64_t head_bytes = capacity_ * types_.bytes(size);
  const int64_t key_bytes = ops::cache_row_bytes(types_.keys, size);
  const std::byte* keys = cache_.data() + layer / config_.period * config_.kv_heads * head_bytes;
  return {{keys, types_.keys, size, key_bytes, head_bytes},
          {keys + capacity_ * key_bytes, types_.values, size,
           ops::cache_row_bytes(types_.values, size), head_bytes}};
}

float* Attention::query(int64_t token, int64_t head) const {
  return queries_ + (token * config_.heads + head) * query_stride_;
}

const float* Attention::run(const BoundWeights& weights, int64_t layer, const float* input,
                            int64_t tokens, int64_t position) {
  const int64_t query_floats = tokens * config_.heads * query_stride_;
  const int64_t key_floats = tokens * config_.kv_heads * config_.head_size;
  queries_ = buffer_.reserve<float>(2 * query_floats + 2 * key_floats);
  keys_ = queries_ + query_floats;
  values_ = keys_ + key_floats;
  out_ = values_ + key_floats;

  const Product products[] = {{weights.matrix(Slot::kQuery), queries_},
                              {weights.matrix(Slot::kKey), keys_},
                              {weights.matrix(Slot::kValue), values_}};
  multiplier_.multiply(input, tokens, products);
  append(weights, layer, tokens, position);
  attend(layer, tokens, position);
  return out_;
}

// A query or key head. There is no norm without a gain.
void Attention::norm_and_rotate(float* head, const float* gain, int64_t position) const {
  const tb_model_ops& ops = model_ops();
  const int64_t dimensions = config_.rope.dimensions;
  if (gain != nullptr) {
    ops.rms_norm(head, gain, static_cast<float>(config_.epsilon), config_.head_size, head);
  }
  const auto rope = config_.has(kRopeHalves) ? ops.rope_halves : ops.rope_neighbours;
  rope(&rope_table_[position * dimensions], dimensions / 2, head);
}

void Attention::append(const BoundWeights& weights, int64_t layer, int64_t tokens,
                       int64_t position) {
  const Timed timed(multiplier_.profile(), Operation::kRope);
  const int64_t size = config_.head_size;
  const int64_t group = config_.heads / config_.kv_heads;
  const float* query_gain = weights.vector(Slot::kQueryNorm);
  const float* key_gain = weights.vector(Slot::kKeyNorm);
  const auto rows = cache(layer);
  share_out(multiplier_.pool(), config_.kv_heads * tokens, (group + 2) * size, [&](int64_t item) {
    const int64_t kv_head = item / tokens;
    const int64_t token = item % tokens;
    const int64_t at = position + token;
    for (int64_t i = 0; i < group; ++i)
      norm_and_rotate(query(token, kv_head * group + i), query_gain, at);

    const int64_t offset = (token * config_.kv_heads + kv_head) * size;
    norm_and_rotate(keys_ + offset, key_gain, at);
    store_rows(rows.first, at, kv_head, keys_ + offset, size);
    store_rows(rows.second, at, kv_head, values_ + offset, size);
  });
}

void Attention::attend(int64_t layer, int64_t tokens, int64_t position) {
  const Timed timed(multiplier_.profile(), Operation::kAttention);
  ThreadPool& pool = multiplier_.pool();
  const int64_t size = config_.head_size;
  const auto [keys, values] = cache(layer);
  const AttentionTasks tasks({.keys = keys,
                              .values = values,
                              .key_count = position + tokens,
                              .kv_heads = config_.kv_heads,
                              .heads = config_.heads,
                              .tokens = tokens,
                              .scale = 1 / std::sqrt(static_cast<float>(size)),
                              .queries = {queries_, config_.heads * query_stride_, query_stride_},
                              .out = {out_, config_.heads * size, size},
                              .mask = &causal_mask_[capacity_ - 1 - position],
                              .mask_stride = -1},
                             pool.size());
  partials_.resize(tasks.partial_floats());
  pool.for_each(tasks.count(), [&](int64_t task, int thread) {
    tasks.run(task, model_ops().attend, partials_.data(), scratch_[thread]);
  });
  if (!partials_.empty())
    pool.run([&](int thread) { tasks.join(thread, pool.size(), partials_.data()); });
  if (!config_.has(kGatedAttention)) return;
  share_out(pool, tokens * config_.heads, size, [&](int64_t row) {
    float* out = out_ + row * size;
    model_ops().sigmoid_product(queries_ + row * query_stride_ + size, out, size, out);
  });
}

void Attention::fill(int64_t depth, uint64_t seed) {
  Random random(seed);
  std::vector<float> drawn(depth * config_.head_size);
  for (int64_t layer = config_.period - 1; layer < config_.layers; layer += config_.period) {
    const auto [keys, values] = cache(layer);
    for (int64_t i = 0; depth > 0 && i < 2 * config_.kv_heads; ++i) {
      fill_gaussian(drawn, random.next());
      store_rows(i % 2 == 0 ? keys : values, 0, i / 2, drawn.data(), std::ssize(drawn));
    }
  }
}

}  // namespace tb
