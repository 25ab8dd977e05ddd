// A model: cheap to describe, from a GGUF file or a named shape, and loaded only when needed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/memory.h"
#include "model/config.h"
#include "model/profile.h"
#include "model/rotation.h"
#include "model/tensor.h"

namespace tb {

class GgufFile;

struct Model {
  std::string name;  // the shape's, or the file's without its folder
  ModelConfig config;
  int64_t whole_layers = 0;     // more than config.layers in a slice
  std::vector<Tensor> tensors;  // under their GGUF names; a shape's have no data until loaded
  std::shared_ptr<const GgufFile> file;  // null for a shape
  Rotations rotations;
  // Why our engine cannot run this file; empty if it can. If not, `config` holds only its sizes.
  std::string foreign;

  [[nodiscard]] bool synthetic() const { return file == nullptr; }
  [[nodiscard]] bool is_slice() const { return config.layers < whole_layers; }
  [[nodiscard]] size_t bytes() const;

  // Null if there is none.
  [[nodiscard]] const Tensor* find(std::string_view tensor) const;
};

// The formats of a synthetic model's matrices. Vectors and routers are F32.
struct FormatMix {
  struct Share {
    const Format* format = nullptr;
    double layers = 1;  // a fraction; the shares are taken relative to their sum
  };
  // Matrices that have one format whatever the others have.
  struct Fixed {
    const Format* format = nullptr;
    std::vector<std::string> tensors;  // such as "ffn_down"
    std::vector<int64_t> layers;       // empty for all
  };
  const Format* rest = nullptr;
  std::vector<Share> experts;  // spread evenly over the layers; empty: as the rest
  std::vector<Fixed> fixed;
};

std::vector<std::string> shape_names();

// The shape's own spelling, if `name` is one.
std::optional<std::string> find_shape(std::string_view name);

// By a name as typed. Throws InputError, with a suggestion, for an unknown shape.
ModelConfig shape_config(std::string_view shape);

ModelConfig read_shape(const std::filesystem::path& path);

// Each key that changes llama.cpp's logits for the file's architecture is honoured, or refused by
// name with an InputError.
ModelConfig read_file_config(const GgufFile& file);

// Both throw InputError for a matrix whose rows its format cannot hold.
Model describe_config(std::string name, const ModelConfig& config, const FormatMix& formats);
Model describe_shape(std::string_view shape, FormatMix formats);

// Maps the file and reads its header alone. Throws InputError if the model cannot run.
Model describe_file(const std::filesystem::path& path);

// The same, but a file that only another engine can run is described as `foreign`.
Model describe_any_file(const std::filesystem::path& path);

// The first `layers`, rounded up to whole periods, with the vocabulary cut in proportion. A foreign
// model stays whole.
Model slice(Model model, int64_t layers);

// Generates a shape's weights into the arena, or brings a file's pages into memory.
void load_weights(Model& model, Arena& arena, uint64_t seed);

// A matrix that a forward pass multiplies by. Tied embeddings appear as the head.
struct MatrixUse {
  const Tensor* tensor = nullptr;
  Role role = Role::kProjection;
  int64_t used = 1;  // of its `count` experts, for one token

  // Prefill runs the head for its last token only.
  [[nodiscard]] int64_t macs_per_token() const { return tensor->k * tensor->rows * used; }
  [[nodiscard]] size_t bytes_per_token() const { return tensor->matrix_bytes() * used; }
};

std::vector<MatrixUse> matrix_uses(const Model& model);

}  // namespace tb
