#include "model/rotation.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "model/gguf_metadata.h"
#include "model/shared_code.h"
#include "model/tensor_specs.h"

namespace tb {
namespace {

void require_text(const GgufMetadata& keys, std::string_view name, std::string_view value) {
  if (keys.text(name) != value) keys.fail(name, "is not " + in_quotes(value));
}

using SignsByWidth = std::map<int64_t, std::vector<float>>;

SignsByWidth read_signs(const GgufMetadata& keys) {
  require_text(keys, "sign_mode", "explicit");
  const std::vector<int64_t> values = keys.integers("sign_values");
  if (std::ranges::any_of(values, [](int64_t sign) { return sign != 1 && sign != -1; }))
    keys.fail("sign_values", "holds a value other than 1 and -1");
  SignsByWidth signs;
  auto next = values.begin();
  for (const int64_t width : keys.integers("sign_widths")) {
    if (width < 1 || width > values.end() - next)
      keys.fail("sign_widths", "does not fit sign_values");
    signs[width].assign(next, next + width);
    next += width;
  }
  if (next != values.end()) keys.fail("sign_widths", "does not fit sign_values");
  return signs;
}

// In the recurrence, value head h belongs to key head h % key_heads. The stored basis has those of
// each key head together.
void group_value_heads(const RecurrentConfig& recurrent, Rotation& rotation) {
  rotation.head_size = recurrent.head_size;
  rotation.head_order.clear();
  for (int64_t key = 0; key < recurrent.key_heads; ++key) {
    for (int64_t head = key; head < recurrent.value_heads; head += recurrent.key_heads)
      rotation.head_order.push_back(head);
  }
}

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

Rotations read_rotations(const GgufMetadata& file_keys, const ModelConfig& config) {
  const GgufMetadata keys = file_keys.under("prism.hadamard.");
  if (!keys.has("version") && !keys.has("weight_names")) return {};
  const int64_t block = keys.integer("block_size");
  if (keys.integer("version") != (keys.integer("tied_output", 0) != 0 ? 2 : 1))
    keys.fail("version", "must be 1, or 2 with tied_output");
  if (block < 1 || !std::has_single_bit(static_cast<uint64_t>(block)))
    keys.fail("block_size", "is not a power of two");
  require_text(keys, "transform", "normalized-sylvester-walsh-hadamard");
  require_text(keys, "axis", "input-last-dimension");
  const bool identity = keys.text("sign_mode") == "identity";
  SignsByWidth signs = identity ? SignsByWidth() : read_signs(keys);

  std::map<std::pair<int64_t, bool>, std::shared_ptr<Rotation>> made;
  const auto rotation_of = [&](const TensorSpec& spec) {
    const int64_t width = spec.tensor.k;
    const bool grouped = spec.slot == Slot::kMixerOutput && !config.attends(spec.layer) &&
                         keys.integer("gdn_v_grouped", 0) != 0;
    std::shared_ptr<Rotation>& rotation = made[{width, grouped}];
    if (rotation != nullptr) return rotation;
    const std::string subject = fmt::format("the width {} of '{}'", width, spec.tensor.name);
    if (width % block != 0) keys.fail("block_size", "does not divide " + subject);
    if (identity) signs[width].assign(width, 1);
    if (!signs.contains(width)) keys.fail("sign_widths", "lacks " + subject);
    rotation = std::make_shared<Rotation>(Rotation{block, signs[width], width, {0}});
    if (grouped) group_value_heads(config.recurrent, *rotation);
    return rotation;
  };

  std::map<std::string, TensorSpec, std::less<>> specs;
  for (const TensorSpec& spec : tensor_specs(config)) specs[spec.tensor.name] = spec;
  Rotations rotations;
  for (const bool table : {false, true}) {
    const char* list = table ? "inverse_weight_names" : "weight_names";
    for (const std::string_view name : keys.texts(list)) {
      const auto found = specs.find(name);
      if (found == specs.end() || (found->second.slot == Slot::kEmbedding) != table ||
          !(table || found->second.multiplied)) {
        keys.fail(list, fmt::format("names {}, which is not {} of this model", in_quotes(name),
                                    table ? "the embedding table" : "a matrix"));
      }
      rotations[found->first] = rotation_of(found->second);
    }
  }
  return rotations;
}

}  // namespace tb
