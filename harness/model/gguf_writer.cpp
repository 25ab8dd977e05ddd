#include "model/gguf_writer.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "model/gguf_metadata.h"
#include "support/sizes.h"

namespace tb {
namespace {

constexpr size_t kWrittenAlignment = 32;

size_t padded_size(size_t bytes) { return sizes::round_up(bytes, kWrittenAlignment); }

template <class... Numbers>
std::string raw_bytes(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

std::string with_length(const std::string& text) { return raw_bytes(uint64_t{text.size()}) + text; }

// A key's value follows its type.
std::string u32_value(int64_t value) {
  return raw_bytes(GgufValueType::kU32, static_cast<uint32_t>(value));
}
std::string f32_value(double value) {
  return raw_bytes(GgufValueType::kF32, static_cast<float>(value));
}
std::string text_value(const std::string& text) {
  return raw_bytes(GgufValueType::kString) + with_length(text);
}

// A key that starts with a dot gets the architecture as its prefix.
using KeyValues = std::map<std::string, std::string>;

void add_rope_keys(KeyValues& keys, const RopeConfig& rope) {
  constexpr double kAnyContext = 1 << 17;
  const bool yarn = rope.yarn_factor != 0;
  const double context =
      yarn ? static_cast<double>(rope.yarn_context) * rope.yarn_factor : kAnyContext;
  keys[".context_length"] = u32_value(static_cast<int64_t>(context));
  keys[".rope.freq_base"] = f32_value(rope.base);
  keys[".rope.dimension_count"] = u32_value(rope.dimensions);
  if (rope.attention_factor != 1)
    keys[".rope.scaling.attn_factor"] = f32_value(rope.attention_factor);
  if (!yarn && rope.linear_factor == 1) return;
  keys[".rope.scaling.type"] = text_value(yarn ? "yarn" : "linear");
  keys[".rope.scaling.factor"] = f32_value(yarn ? rope.yarn_factor : rope.linear_factor);
  if (yarn) keys[".rope.scaling.original_context_length"] = u32_value(rope.yarn_context);
}

KeyValues keys_of(const ModelConfig& config) {
  KeyValues keys = {{"general.architecture", text_value(config.architecture.name)},
                    {"tokenizer.ggml.model", text_value("no_vocab")},
                    {".vocab_size", u32_value(config.vocabulary)},
                    {".block_count", u32_value(config.layers)},
                    {".embedding_length", u32_value(config.hidden)},
                    {".feed_forward_length", u32_value(config.feed_forward)},
                    {".attention.head_count", u32_value(config.heads)},
                    {".attention.head_count_kv", u32_value(config.kv_heads)},
                    {".attention.key_length", u32_value(config.head_size)},
                    {".attention.value_length", u32_value(config.head_size)},
                    {".attention.layer_norm_rms_epsilon", f32_value(config.epsilon)}};
  add_rope_keys(keys, config.rope);
  if (config.routed()) {
    keys[".expert_count"] = u32_value(config.experts);
    keys[".expert_used_count"] = u32_value(config.experts_used);
    keys[".expert_feed_forward_length"] = u32_value(config.feed_forward);
  }
  if (config.has(kSharedExpert))
    keys[".expert_shared_feed_forward_length"] = u32_value(config.shared_feed_forward);
  if (config.hybrid()) {
    keys[".full_attention_interval"] = u32_value(config.period);
    keys[".ssm.conv_kernel"] = u32_value(config.recurrent.convolution);
    keys[".ssm.state_size"] = u32_value(config.recurrent.head_size);
    keys[".ssm.group_count"] = u32_value(config.recurrent.key_heads);
    keys[".ssm.time_step_rank"] = u32_value(config.recurrent.value_heads);
    keys[".ssm.inner_size"] = u32_value(config.recurrent.value_width());
  }
  if (config.has(kRopeSections)) {
    // Text has one position for all three axes, which take turns with the frequencies.
    const auto pairs = static_cast<int32_t>(config.rope.dimensions / 2);
    keys[".rope.dimension_sections"] =
        raw_bytes(GgufValueType::kArray, GgufValueType::kI32, uint64_t{4}, (pairs + 2) / 3,
                  (pairs + 1) / 3, pairs / 3, 0);
  }
  return keys;
}

std::string tensor_entry(const Tensor& tensor, uint64_t offset) {
  std::vector<int64_t> dimensions = {tensor.k, tensor.rows, tensor.count};
  while (dimensions.size() > 1 && dimensions.back() == 1) dimensions.pop_back();
  std::string entry =
      with_length(tensor.name) + raw_bytes(static_cast<uint32_t>(dimensions.size()));
  for (const int64_t length : dimensions) entry += raw_bytes(length);
  return entry + raw_bytes(static_cast<uint32_t>(tensor.format->gguf_type), offset);
}

}  // namespace

MemoryFile write_gguf(const Model& model) {
  constexpr uint32_t kVersion = 3;
  const KeyValues keys = keys_of(model.config);
  std::string header =
      "GGUF" + raw_bytes(kVersion, uint64_t{model.tensors.size()}, uint64_t{keys.size()});
  for (const auto& [key, value] : keys)
    header +=
        with_length(key.starts_with('.') ? model.config.architecture.name + key : key) + value;
  size_t data_bytes = 0;
  for (const Tensor& tensor : model.tensors) {
    header += tensor_entry(tensor, data_bytes);
    data_bytes += padded_size(tensor.bytes());
  }

  size_t offset = padded_size(header.size());
  MemoryFile file(offset + data_bytes);
  std::ranges::copy(std::as_bytes(std::span(header)), file.bytes().begin());
  for (const Tensor& tensor : model.tensors) {
    std::memcpy(&file.bytes()[offset], tensor.data, tensor.bytes());
    offset += padded_size(tensor.bytes());
  }
  return file;
}

}  // namespace tb
