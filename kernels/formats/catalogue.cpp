#include "formats/catalogue.h"

#include <algorithm>
#include <cstring>

#include "formats/q1_0.h"
#include "formats/q8_0.h"

namespace tb {
namespace {

// `quantize` and `dequantize` are found in the block's own namespace.
template <class Block>
Format block_format(int gguf_type, std::string_view usual_activations) {
  return {
      .name = Block::kName,
      .gguf_type = gguf_type,
      .block_elements = Block::kElements,
      .block_bytes = sizeof(Block),
      .quantize =
          [](const float* values, void* row, int64_t k) {
            for (int64_t b = 0; b < k / Block::kElements; ++b) {
              quantize(values + b * Block::kElements, static_cast<Block*>(row)[b]);
            }
          },
      .dequantize =
          [](const void* row, float* values, int64_t k) {
            for (int64_t b = 0; b < k / Block::kElements; ++b) {
              dequantize(static_cast<const Block*>(row)[b], values + b * Block::kElements);
            }
          },
      .usual_activations = usual_activations,
      .half_offsets = {offsetof(Block, scale)},
  };
}

Format q8_0_format() {
  Format format = block_format<q8_0::Block>(8, "q8_0");
  format.scale_group = q8_0::Block::kElements;
  format.encode = [](const int8_t* codes, const float* scales, void* row, int64_t k) {
    auto* blocks = static_cast<q8_0::Block*>(row);
    for (int64_t b = 0; b < k / q8_0::Block::kElements; ++b) {
      blocks[b].scale = to_half(scales[b]);
      std::memcpy(blocks[b].codes, codes + b * q8_0::Block::kElements, q8_0::Block::kElements);
    }
  };
  return format;
}

struct Pairing {
  std::string_view weights;
  std::string_view activations;
  ReferenceDot dot;
};

template <class Weights, class Activations,
          float (*Dot)(const Weights*, const Activations*, int64_t)>
constexpr Pairing pairing() {
  return {Weights::kName, Activations::kName, [](const void* w, const void* a, int64_t k) {
            return Dot(static_cast<const Weights*>(w), static_cast<const Activations*>(a), k);
          }};
}

constexpr Pairing kPairings[] = {
    pairing<q8_0::Block, q8_0::Block, q8_0::reference_dot>(),
    pairing<q1_0::Block, q8_0::Block, q1_0::reference_dot>(),
};

}  // namespace

std::span<const Format> all_formats() {
  static const std::vector<Format> formats = {q8_0_format(), block_format<q1_0::Block>(41, "q8_0")};
  return formats;
}

const Format* find_format(std::string_view name) {
  const auto formats = all_formats();
  const auto found = std::ranges::find(formats, name, &Format::name);
  return found == formats.end() ? nullptr : &*found;
}

const Format* find_gguf_type(int type) {
  const auto formats = all_formats();
  const auto found = std::ranges::find(formats, type, &Format::gguf_type);
  return type < 0 || found == formats.end() ? nullptr : &*found;
}

ReferenceDot find_reference_dot(const Format& weights, const Format& activations) {
  for (const Pairing& pair : kPairings) {
    if (pair.weights == weights.name && pair.activations == activations.name) return pair.dot;
  }
  return nullptr;
}

}  // namespace tb
