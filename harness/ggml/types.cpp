#include "ggml/types.h"

#include <fmt/format.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "ggml/products.h"
#include "ggml/runtime.h"
#include "machine/process.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/name_text.h"
#include "support/random.h"
#include "variants/library_cache.h"

namespace tb {
namespace {

// Asked of a shape that suits every layout, as one matrix and as experts.
std::string layout_of(shim::Library& library, const Format& format) {
  for (const int64_t count : {1, 2}) {
    Tensor weights{.format = &format, .k = kSampleLength, .rows = 64, .count = count};
    const std::vector<std::byte> zeros(weights.bytes());
    weights.data = zeros.data();
    Arena arena;
    LayerGraph graph(library, 1, true, arena);
    graph.add_layer({weights});
    if (graph.path() != "plain") return graph.path();
  }
  return "plain";
}

// A deviation of about 1/sqrt(K) for the usual K, so that a product keeps the size of its input.
std::vector<float> sample_values() {
  constexpr float kDeviation = 0.025F;
  Random random(kSamples);
  std::vector<float> values(kSamples * kSampleLength);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t row = i / kSampleLength;
    float value = random.normal();
    if (row >= kNormalSamples + kOutlierSamples) {
      value = std::copysign(2.0F, row % 4 == 0 ? 1 : row % 4 == 1 ? -1 : value);
    } else if (row >= kNormalSamples && random.below(64) == 0) {
      value *= 30;
    }
    values[i] = kDeviation * value;
  }
  return values;
}

// A build takes seconds to set up some of its quantizers, and aborts for a type that has none.
std::string quantized_samples(const Format& format, const std::filesystem::path& module,
                              const std::string& hash) {
  const std::vector<float> values = sample_values();
  const std::string_view input(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(float));
  const std::filesystem::path file =
      created_cache_dir() /
      fmt::format("samples-{}-{}", format.gguf_type, hash_of(hash + hash_of(input)));
  if (!std::filesystem::exists(file)) {
    const Exit exit =
        Child::fork([&](int /*output*/) {
          std::string rows(kSamples * format.row_bytes(kSampleLength), '\0');
          load_ggml_library(module)->quantize_weights(
              values.data(), {format.gguf_type, kSampleLength, kSamples, 1, rows.data()});
          replace_file(file, rows);
        }).wait();
    if (!exit.ok())
      throw std::runtime_error(fmt::format("quantizing to {} {}", format.name, exit.describe()));
  }
  return read_file(file);
}

void add_code(Format& format, const std::filesystem::path& module, const std::string& hash) {
  format.lender = hash;
  const auto samples = std::make_shared<std::string>();
  format.samples = [=, sizes = format, name = std::string(format.name)]() mutable {
    sizes.name = name;
    if (samples->empty()) *samples = quantized_samples(sizes, module, hash);
    return std::as_bytes(std::span(*samples));
  };
  // The first call loads the build into this process, and may come from several threads.
  struct LazyDecoder {
    std::once_flag loaded;
    shim::Library::Decoder decode = nullptr;
  };
  format.dequantize = [module, type = format.gguf_type, lazy = std::make_shared<LazyDecoder>()](
                          const void* row, float* values, int64_t k) {
    std::call_once(lazy->loaded,
                   [&] { lazy->decode = ggml_runtime(module, 0).library->decoder(type); });
    lazy->decode(row, values, k);
  };
}

}  // namespace

bool GgmlType::has_row_scales(const Format& format, bool repack) const {
  return repack && layout == "CPU_KLEIDIAI" && format.name == "q8_0";
}

Json list_types(shim::Library& library) {
  Json list = Json::array();
  for (int type = 0; type < library.type_count(); ++type) {
    const shim::TypeInfo info = library.type_info(type);
    if (info.name == nullptr || info.block_elements <= 0 || info.block_bytes <= 0) continue;
    Json entry = {{"name", lower_case(utf8_text(info.name))},
                  {"sizes", {type, info.block_elements, info.block_bytes, info.row_header_bytes}}};
    const bool decodable = library.decoder(type) != nullptr || entry["name"] == "f32";
    if (info.activations >= 0 && decodable && kSampleLength % info.block_elements == 0) {
      Format format{info.name, type, info.block_elements, info.block_bytes};
      format.row_header_bytes = info.row_header_bytes;
      entry["activations"] = lower_case(utf8_text(library.type_info(info.activations).name));
      entry["layout"] = layout_of(library, format);
    }
    list.push_back(entry);
  }
  return list;
}

GgmlTypes add_types(const ParsedJson& list, const std::filesystem::path& module,
                    const std::string& hash) {
  GgmlTypes types;
  for (const ParsedJson& entry : list) {
    const auto name = entry["name"].get<std::string>();
    const auto [type, elements, bytes, header] = entry["sizes"].get<std::array<int, 4>>();
    Format offered{name, type, elements, bytes};
    offered.row_header_bytes = header;
    const bool of_weights = entry.contains("activations");
    if (of_weights) {
      add_code(offered, module, hash);
      const Format* activations = find_format(entry["activations"].get<std::string>());
      if (activations != nullptr && activations->is_for_activations())
        offered.usual_activations = activations->name;
    }
    const Format& format = add_format(std::move(offered));
    if (of_weights) types[&format] = {entry["activations"], entry["layout"]};
  }
  return types;
}

}  // namespace tb
