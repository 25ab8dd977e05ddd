// A GGUF file, through to the model that it describes.
#include "fuzz/target.h"
#include "model/gguf_writer.h"
#include "model/tensor_specs.h"

namespace tb::fuzz {
namespace {

// Nearly all header, so that a mutation seldom lands in weights.
std::string tiny_model(const std::string& architecture) {
  ModelConfig config = {.architecture = architecture_named(architecture, "seed"),
                        .layers = 1,
                        .hidden = 2,
                        .feed_forward = 2,
                        .heads = 1,
                        .kv_heads = 1,
                        .head_size = 2,
                        .vocabulary = 2,
                        .epsilon = 1e-6,
                        .rope = {.dimensions = 2, .yarn_factor = 4, .yarn_context = 64}};
  if (config.routed()) config.experts = 2;
  if (config.hybrid()) {
    config.period = 2;
    config.shared_feed_forward = 2;
    config.recurrent = {.key_heads = 1, .value_heads = 1, .head_size = 16, .convolution = 1};
  }
  const std::array<std::byte, 1024> zeros{};
  Model model = {.config = config};
  for (const TensorSpec& spec : tensor_specs(config)) {
    Tensor& tensor = model.tensors.emplace_back(spec.tensor);
    tensor.format = find_format("f16");
    tensor.data = zeros.data();
  }
  const MemoryFile file = write_gguf(model);
  return {reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()};
}

template <class... Numbers>
std::string packed(Numbers... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

std::string counted(const std::string& text) { return packed(uint64_t{text.size()}) + text; }

// The writer knows no rotation, so its keys are spliced in, padded to keep the data aligned.
std::string rotated(std::string file) {
  constexpr size_t kKeyCountAt = 16;
  constexpr int32_t kInteger = 5, kText = 8, kList = 9;
  const std::pair<std::string, std::string> values[] = {
      {"version", packed(kInteger, 1)},
      {"block_size", packed(kInteger, 2)},
      {"transform", packed(kText) + counted("normalized-sylvester-walsh-hadamard")},
      {"axis", packed(kText) + counted("input-last-dimension")},
      {"sign_mode", packed(kText) + counted("explicit")},
      {"sign_widths", packed(kList, kInteger, uint64_t{1}, 2)},
      {"sign_values", packed(kList, kInteger, uint64_t{2}, 1, -1)},
      {"weight_names", packed(kList, kText, uint64_t{1}) + counted("output.weight")}};
  std::string keys;
  for (const auto& [name, value] : values) keys += counted("prism.hadamard." + name) + value;
  keys += counted("padding") + packed(kText);
  keys += counted(std::string(32 - (keys.size() + sizeof(uint64_t)) % 32, ' '));
  file[kKeyCountAt] += std::size(values) + 1;
  return file.insert(kKeyCountAt + sizeof(uint64_t), keys);
}

std::vector<std::string> gguf_seeds() {
  return {tiny_model("llama"), tiny_model("qwen3moe"), tiny_model("qwen35moe"),
          rotated(tiny_model("qwen3"))};
}

void run_gguf(std::string_view input) {
  const Model model = describe_any_file(scratch_file("model.gguf", input));
  require(model.bytes() <= input.size(), "the tensors fit in the file");
  for (const Tensor& tensor : model.tensors) {
    const std::string_view data(reinterpret_cast<const char*>(tensor.data), tensor.bytes());
    require(input.find(data) != std::string_view::npos, "a tensor's bytes are the file's");
  }
  const Model part = slice(model, 1);
  for (const MatrixUse& use : matrix_uses(part)) {
    require(use.macs_per_token() > 0, "a matrix has work to do");
  }
}

}  // namespace

const Target kGgufTarget = {"gguf", gguf_seeds, run_gguf};

}  // namespace tb::fuzz
