#include "model/model_fixtures.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "machine/placement.h"
#include "support/files.h"
#include "support/random.h"

namespace tb::test {

std::vector<int> some_cpus(size_t threads) {
  std::vector<int> cpus = placement_order(host_topology(), Placement::kSpread);
  cpus.resize(std::min(threads, cpus.size()));
  return cpus;
}

std::vector<float> gaussian(size_t count, uint64_t seed) {
  Random random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = random.normal();
  return values;
}

double largest_gap(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size()) return HUGE_VAL;
  double gap = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i] - b[i])) return HUGE_VAL;
    gap = std::max<double>(gap, std::abs(a[i] - b[i]));
  }
  return gap;
}

ModelConfig small_config(const std::string& architecture) {
  ModelConfig config = {.architecture = architecture_named(architecture, "test"),
                        .layers = 2,
                        .hidden = 256,
                        .feed_forward = 256,
                        .heads = 8,
                        .kv_heads = 2,
                        .head_size = 32,
                        .vocabulary = 101,
                        .tied = architecture == "llama",
                        .epsilon = 1e-6,
                        .rope = {.dimensions = 32}};
  if (config.routed()) {
    config.experts = 16;
    config.experts_used = 3;
  }
  if (config.hybrid()) {
    config.period = 2;
    config.rope.dimensions = 8;
    config.recurrent = {.key_heads = 2, .value_heads = 4, .head_size = 64, .convolution = 4};
    config.shared_feed_forward = config.routed() ? 256 : 0;
  }
  return config;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

std::vector<GoldenModel> golden_models(const std::string& architecture) {
  const auto vectors = nlohmann::json::parse(
      read_file(shared_dir() / "vectors" / ("gguf_" + architecture + ".json")));
  std::vector<GoldenModel> models;
  for (const nlohmann::json& one : vectors["cases"]) {
    const std::string bytes = from_hex(one["logits"].get<std::string>());
    std::vector<float> logits(bytes.size() / sizeof(float));
    std::memcpy(logits.data(), bytes.data(), bytes.size());
    models.push_back(
        {one["name"], from_hex(one["gguf"].get<std::string>()), one["tokens"], logits});
  }
  return models;
}

std::string gguf_string(std::string_view text) {
  return bytes_of<uint64_t>(text.size()).append(text);
}

std::string GgufWriter::bytes() const {
  const auto padded = [](size_t size) { return (size + 31) / 32 * 32; };
  std::string file = "GGUF" + bytes_of(3);
  file += bytes_of<uint64_t>(tensors.size()) + bytes_of<uint64_t>(keys.size());
  for (const auto& [key, value] : keys) file += gguf_string(key) + value;
  uint64_t offset = 0;
  for (const auto& [name, entry] : tensors) {
    file += gguf_string(name) + bytes_of(static_cast<uint32_t>(entry.dimensions.size()));
    for (const uint64_t dimension : entry.dimensions) file += bytes_of(dimension);
    file += bytes_of(entry.type) + bytes_of(offset);
    offset += padded(entry.bytes);
  }
  file.resize(padded(file.size()) + offset);
  return file;
}

}  // namespace tb::test
