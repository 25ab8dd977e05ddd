#include "model/attention.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "model/shared_code.h"
#include "model/synthetic.h"
#include "support/random.h"
#include "support/sizes.h"

namespace tb {
namespace {

int64_t value_stride(const ModelConfig& config) {
  return sizes::round_up(config.head_size, ops::kWidestVector);
}

// Of one KV head.
size_t position_bytes(const ModelConfig& config, KvTypes types) {
  return config.head_size * types.key_bytes + value_stride(config) * types.value_bytes;
}

// Stores up to kLargestHead values as the elements first, first + stride, ... of `cached`.
void store_elements(std::span<const float> values, void* cached, bool as_halves, int64_t first,
                    int64_t stride) {
  const auto scatter = [&]<class T>(const T* source) {
    for (int64_t i = 0; i < std::ssize(values); ++i)
      static_cast<T*>(cached)[first + i * stride] = source[i];
  };
  if (!as_halves) {
    scatter(values.data());
    return;
  }
  uint16_t halves[ops::kLargestHead];
  model_ops().store_halves(halves, values.data(), std::ssize(values));
  scatter(halves);
}

void fill_elements(void* cached, bool as_halves, int64_t count, uint64_t seed) {
  std::vector<float> values(count);
  fill_gaussian(values, seed);
  if (as_halves) {
    model_ops().store_halves(cached, values.data(), count);
  } else {
    std::ranges::copy(values, static_cast<float*>(cached));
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
      capacity_(sizes::round_up(context, ops::kKeyBlock)),
      query_stride_(config.has(kGatedAttention) ? 2 * config.head_size : config.head_size),
      rope_table_(rope_table(config.rope, rope_divisors, context)),
      cache_(cache_bytes(config, context, types)) {
  // Decoding would otherwise fault pages in as it goes.
  std::fill_n(cache_.data(), cache_.size(), std::byte{0});
}

size_t Attention::cache_bytes(const ModelConfig& config, int64_t context, KvTypes types) {
  return config.layers / config.period * config.kv_heads *
         sizes::round_up(context, ops::kKeyBlock) * position_bytes(config, types);
}

ops::HeadCache Attention::cache(int64_t layer, int64_t kv_head) const {
  const int64_t index = layer / config_.period * config_.kv_heads + kv_head;
  std::byte* keys = cache_.data() + index * capacity_ * position_bytes(config_, types_);
  return {.keys = keys,
          .values = keys + capacity_ * config_.head_size * types_.key_bytes,
          .head_size = config_.head_size,
          .value_stride = value_stride(config_),
          .half_keys = types_.key_bytes == 2,
          .half_values = types_.value_bytes == 2};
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
  // Neighbouring positions share the lines of a key block, so a thread takes a run of them.
  share_out(multiplier_.pool(), config_.kv_heads * tokens, (group + 2) * size, [&](int64_t item) {
    const int64_t kv_head = item / tokens;
    const int64_t token = item % tokens;
    const int64_t at = position + token;
    for (int64_t i = 0; i < group; ++i)
      norm_and_rotate(query(token, kv_head * group + i), query_gain, at);

    const int64_t offset = (token * config_.kv_heads + kv_head) * size;
    norm_and_rotate(keys_ + offset, key_gain, at);
    const ops::HeadCache head = cache(layer, kv_head);
    store_elements(std::span(keys_ + offset, size), head.keys, head.half_keys,
                   (at - at % ops::kKeyBlock) * size + at % ops::kKeyBlock, ops::kKeyBlock);
    store_elements(std::span(values_ + offset, size), head.values, head.half_values,
                   at * head.value_stride, 1);
  });
}

// A task is a block of the queries that share one KV head, so each key is read once for them all.
void Attention::attend(int64_t layer, int64_t tokens, int64_t position) {
  const Timed timed(multiplier_.profile(), Operation::kAttention);
  ThreadPool& pool = multiplier_.pool();
  const int64_t size = config_.head_size;
  const int64_t group = config_.heads / config_.kv_heads;
  const int64_t rows = tokens * group;
  const int64_t block = std::clamp<int64_t>(tokens * config_.heads / pool.size(), 1,
                                            std::min(rows, ops::kMostQueries));
  const int64_t blocks = sizes::divide_up(rows, block);
  pool.for_each(config_.kv_heads * blocks, [&](int64_t task, int /*thread*/) {
    const int64_t kv_head = task / blocks;
    const int64_t first = (blocks - 1 - task % blocks) * block;  // late tokens are the long tasks
    const int64_t count = std::min(block, rows - first);
    std::array<ops::Query, ops::kMostQueries> queries{};
    for (int64_t i = 0; i < count; ++i) {
      const int64_t token = (first + i) / group;
      const int64_t head = kv_head * group + (first + i) % group;
      queries[i] = {query(token, head), out_ + (token * config_.heads + head) * size,
                    position + token + 1};
    }
    model_ops().attend(cache(layer, kv_head), queries.data(), count);
    if (!config_.has(kGatedAttention)) return;
    for (const ops::Query& done : std::span(queries).first(count)) {
      model_ops().sigmoid_product(done.head + size, done.out, size, done.out);
    }
  });
}

void Attention::fill(int64_t depth, uint64_t seed) {
  const int64_t positions = sizes::round_up(depth, ops::kKeyBlock);
  Random random(seed);
  for (int64_t layer = config_.period - 1; layer < config_.layers; layer += config_.period) {
    for (int64_t kv_head = 0; kv_head < config_.kv_heads; ++kv_head) {
      const ops::HeadCache head = cache(layer, kv_head);
      fill_elements(head.keys, head.half_keys, positions * head.head_size, random.next());
      fill_elements(head.values, head.half_values, positions * head.value_stride, random.next());
    }
  }
}

}  // namespace tb
