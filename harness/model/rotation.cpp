#include "model/rotation.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/architecture.h"
#include "model/gguf_metadata.h"
#include "model/shared_code.h"

namespace tb {
namespace {

std::string hadamard_key(std::string_view name) { return fmt::format("prism.hadamard.{}", name); }

class RotationReader {
 public:
  RotationReader(const GgufMetadata& keys, const ModelConfig& config)
      : keys_(keys), config_(config), block_(keys.integer(hadamard_key("block_size"))) {
    const int64_t version = keys.integer(hadamard_key("tied_output"), 0) != 0 ? 2 : 1;
    if (keys.integer(hadamard_key("version")) != version) {
      fail("version", "must be 1, or 2 with tied_output");
    }
    if (block_ < 1 || !std::has_single_bit(static_cast<uint64_t>(block_))) {
      fail("block_size", "is not a power of two");
    }
    require_text("transform", "normalized-sylvester-walsh-hadamard");
    require_text("axis", "input-last-dimension");
    identity_ = keys.text(hadamard_key("sign_mode")) == "identity";
    if (!identity_) read_signs();
    for (TensorSpec& spec : tensor_specs(config)) specs_[spec.tensor.name] = spec;
  }

  Rotations read() {
    Rotations rotations;
    for (const bool table : {false, true}) {
      const char* list = table ? "inverse_weight_names" : "weight_names";
      for (const std::string_view name : keys_.texts(hadamard_key(list))) {
        const auto found = specs_.find(name);
        if (found == specs_.end() || (found->second.slot == Slot::kEmbedding) != table ||
            !(table || found->second.multiplied)) {
          fail(list, fmt::format("names {}, which is not {} of this model", in_quotes(name),
                                 table ? "the embedding table" : "a matrix"));
        }
        rotations[found->first] = rotation_of(found->second);
      }
    }
    return rotations;
  }

 private:
  [[noreturn]] void fail(std::string_view name, std::string_view cause) const {
    keys_.fail(hadamard_key(name), cause);
  }

  void require_text(std::string_view name, std::string_view value) const {
    if (keys_.text(hadamard_key(name)) != value) fail(name, "is not " + in_quotes(value));
  }

  void read_signs() {
    require_text("sign_mode", "explicit");
    const std::vector<int64_t> values = keys_.integers(hadamard_key("sign_values"));
    if (std::ranges::any_of(values, [](int64_t sign) { return sign != 1 && sign != -1; })) {
      fail("sign_values", "holds a value other than 1 and -1");
    }
    auto next = values.begin();
    for (const int64_t width : keys_.integers(hadamard_key("sign_widths"))) {
      if (width < 1 || width > values.end() - next) fail("sign_widths", "does not fit sign_values");
      signs_[width].assign(next, next + width);
      next += width;
    }
    if (next != values.end()) fail("sign_widths", "does not fit sign_values");
  }

  // The recurrence takes turns over the key heads; the stored basis has each one's heads together.
  void group_value_heads(Rotation& rotation) const {
    const RecurrentConfig& recurrent = config_.recurrent;
    rotation.head_size = recurrent.head_size;
    rotation.head_order.clear();
    for (int64_t key = 0; key < recurrent.key_heads; ++key) {
      for (int64_t head = key; head < recurrent.value_heads; head += recurrent.key_heads) {
        rotation.head_order.push_back(head);
      }
    }
  }

  std::shared_ptr<const Rotation> rotation_of(const TensorSpec& spec) {
    const int64_t width = spec.tensor.k;
    const bool grouped = spec.slot == Slot::kMixerOutput && !config_.attends(spec.layer) &&
                         keys_.integer(hadamard_key("gdn_v_grouped"), 0) != 0;
    std::shared_ptr<const Rotation>& shared = made_[{width, grouped}];
    if (shared != nullptr) return shared;

    const std::string subject = fmt::format("the width {} of '{}'", width, spec.tensor.name);
    if (width % block_ != 0) fail("block_size", "does not divide " + subject);
    if (identity_) signs_[width].assign(width, 1);
    if (!signs_.contains(width)) fail("sign_widths", "lacks " + subject);
    Rotation rotation = {block_, signs_[width], width, {0}};
    if (grouped) group_value_heads(rotation);
    shared = std::make_shared<const Rotation>(std::move(rotation));
    return shared;
  }

  const GgufMetadata& keys_;
  const ModelConfig& config_;
  int64_t block_;
  bool identity_ = false;
  std::map<int64_t, std::vector<float>> signs_;  // by width
  std::map<std::string, TensorSpec, std::less<>> specs_;
  std::map<std::pair<int64_t, bool>, std::shared_ptr<const Rotation>> made_;
};

}  // namespace

void Rotation::apply(const float* input, float* rotated) const {
  int64_t done = 0;
  for (const int64_t head : head_order) {
    model_ops().product(input + head * head_size, &signs[done], head_size, rotated + done);
    done += head_size;
  }
  model_ops().hadamard(rotated, done, block);
}

void Rotation::undo(float* row) const {
  model_ops().hadamard(row, std::ssize(signs), block);
  model_ops().product(row, signs.data(), std::ssize(signs), row);
}

Rotations read_rotations(const GgufMetadata& keys, const ModelConfig& config) {
  if (!keys.has(hadamard_key("version")) && !keys.has(hadamard_key("weight_names"))) return {};
  return RotationReader(keys, config).read();
}

}  // namespace tb
