#include "model/gguf_writer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "model/gguf_metadata.h"
#include "support/sizes.h"

namespace tb {
namespace {

constexpr size_t kWrittenAlignment = 32;

size_t padded_size(size_t bytes) { return sizes::round_up(bytes, kWrittenAlignment); }

template <class Number>
void append_number(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void append_text(std::string& bytes, std::string_view text) {
  append_number<uint64_t>(bytes, text.size());
  bytes += text;
}

// A key that starts with a dot gets the architecture as its prefix.
class KeyList {
 public:
  explicit KeyList(std::string architecture) : architecture_(std::move(architecture)) {}

  void integer(std::string_view key, int64_t value) {
    begin(key, GgufValueType::kU32);
    append_number(bytes_, static_cast<uint32_t>(value));
  }

  void real(std::string_view key, double value) {
    begin(key, GgufValueType::kF32);
    append_number(bytes_, static_cast<float>(value));
  }

  void text(std::string_view key, std::string_view value) {
    begin(key, GgufValueType::kString);
    append_text(bytes_, value);
  }

  void integers(std::string_view key, std::span<const int32_t> values) {
    begin(key, GgufValueType::kArray);
    append_number(bytes_, GgufValueType::kI32);
    append_number<uint64_t>(bytes_, values.size());
    for (const int32_t value : values) append_number(bytes_, value);
  }

  [[nodiscard]] uint64_t count() const { return count_; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  void begin(std::string_view key, GgufValueType type) {
    append_text(bytes_, (key.starts_with('.') ? architecture_ : "") + std::string(key));
    append_number(bytes_, type);
    ++count_;
  }

  std::string architecture_;
  std::string bytes_;
  uint64_t count_ = 0;
};

void add_rope_keys(KeyList& keys, const RopeConfig& rope) {
  constexpr int64_t kAnyContext = 1 << 17;
  const bool yarn = rope.yarn_factor != 0;
  keys.integer(".context_length",
               yarn
                   ? static_cast<int64_t>(static_cast<double>(rope.yarn_context) * rope.yarn_factor)
                   : kAnyContext);
  keys.real(".rope.freq_base", rope.base);
  keys.integer(".rope.dimension_count", rope.dimensions);
  if (rope.attention_factor != 1) keys.real(".rope.scaling.attn_factor", rope.attention_factor);
  if (!yarn && rope.linear_factor == 1) return;
  keys.text(".rope.scaling.type", yarn ? "yarn" : "linear");
  keys.real(".rope.scaling.factor", yarn ? rope.yarn_factor : rope.linear_factor);
  if (yarn) keys.integer(".rope.scaling.original_context_length", rope.yarn_context);
}

void add_hybrid_keys(KeyList& keys, const ModelConfig& config) {
  keys.integer(".full_attention_interval", config.period);
  keys.integer(".ssm.conv_kernel", config.recurrent.convolution);
  keys.integer(".ssm.state_size", config.recurrent.head_size);
  keys.integer(".ssm.group_count", config.recurrent.key_heads);
  keys.integer(".ssm.time_step_rank", config.recurrent.value_heads);
  keys.integer(".ssm.inner_size", config.recurrent.value_width());
  if (config.routed())
    keys.integer(".expert_shared_feed_forward_length", config.shared_feed_forward);
  // Text has one position for all three axes, which take turns with the frequencies.
  const auto pairs = static_cast<int32_t>(config.rope.dimensions / 2);
  keys.integers(".rope.dimension_sections",
                std::array{(pairs + 2) / 3, (pairs + 1) / 3, pairs / 3, 0});
}

KeyList keys_of(const ModelConfig& config) {
  KeyList keys(config.architecture);
  keys.text("general.architecture", config.architecture);
  keys.text("tokenizer.ggml.model", "none");
  keys.integer(".vocab_size", config.vocabulary);
  keys.integer(".block_count", config.layers);
  keys.integer(".embedding_length", config.hidden);
  keys.integer(".feed_forward_length", config.feed_forward);
  keys.integer(".attention.head_count", config.heads);
  keys.integer(".attention.head_count_kv", config.kv_heads);
  keys.integer(".attention.key_length", config.head_size);
  keys.integer(".attention.value_length", config.head_size);
  keys.real(".attention.layer_norm_rms_epsilon", config.epsilon);
  add_rope_keys(keys, config.rope);
  if (config.routed()) {
    keys.integer(".expert_count", config.experts);
    keys.integer(".expert_used_count", config.experts_used);
    keys.integer(".expert_feed_forward_length", config.feed_forward);
  }
  if (config.hybrid()) add_hybrid_keys(keys, config);
  return keys;
}

void append_tensor_entry(std::string& header, const Tensor& tensor, uint64_t offset) {
  std::vector<int64_t> dimensions = {tensor.k, tensor.rows, tensor.count};
  while (dimensions.size() > 1 && dimensions.back() == 1) dimensions.pop_back();
  append_text(header, tensor.name);
  append_number<uint32_t>(header, dimensions.size());
  for (const int64_t length : dimensions) append_number(header, length);
  append_number<uint32_t>(header, tensor.format->gguf_type);
  append_number(header, offset);
}

}  // namespace

GgufWriter::GgufWriter(const Model& model) : model_(model), header_("GGUF") {
  constexpr uint32_t kVersion = 3;
  const KeyList keys = keys_of(model.config);
  append_number(header_, kVersion);
  append_number<uint64_t>(header_, model.tensors.size());
  append_number(header_, keys.count());
  header_ += keys.bytes();
  for (const Tensor& tensor : model.tensors) {
    append_tensor_entry(header_, tensor, data_bytes_);
    data_bytes_ += padded_size(tensor.bytes());
  }
  header_.resize(padded_size(header_.size()));
}

void GgufWriter::write(std::span<std::byte> file) const {
  std::ranges::copy(std::as_bytes(std::span(header_)), file.begin());
  size_t offset = header_.size();
  for (const Tensor& tensor : model_.tensors) {
    std::memcpy(&file[offset], tensor.data, tensor.bytes());
    offset += padded_size(tensor.bytes());
  }
}

}  // namespace tb
