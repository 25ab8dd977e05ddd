#include "formats/catalogue.h"

#include <tierbench/formats.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <type_traits>

#include "format_headers.inc"  // every header of this folder

namespace tb {
namespace {

template <int ScaleGroup>
void encode_q8_0(const int8_t* codes, const float* scales, void* row, int64_t k) {
  auto* block = static_cast<q8_0::Block*>(row);
  for (int64_t i = 0; i < k; i += q8_0::Block::kElements, ++block) {
    block->scale = to_half(scales[i / ScaleGroup]);
    std::memcpy(block->codes, codes + i, sizeof block->codes);
  }
}

void encode_q8_1(const int8_t* codes, const float* scales, void* row, int64_t k) {
  auto* block = static_cast<q8_1::Block*>(row);
  for (int64_t i = 0; i < k; i += q8_1::Block::kElements, ++block) {
    std::memcpy(block->codes, codes + i, sizeof block->codes);
    q8_1::set_scale(*scales++, *block);
  }
}

void encode_q8_k(const int8_t* codes, const float* scales, void* row, int64_t k) {
  auto* block = static_cast<q8_k::Block*>(row);
  for (int64_t i = 0; i < k; i += q8_k::Block::kElements, ++block) {
    block->scale = *scales++;
    std::memcpy(block->codes, codes + i, sizeof block->codes);
    q8_k::fill_sums(block->codes, q8_k::Block::kElements, block->sums);
  }
}

void encode_q8_ks(const int8_t* codes, const float* scales, void* row, int64_t k) {
  const q8_ks::WritableRow planes(row, k);
  std::memcpy(planes.scales, scales, k / q8_ks::kScaleGroup * sizeof(float));
  std::memcpy(planes.codes, codes, k);
  q8_k::fill_sums(codes, k, planes.sums);
}

template <class Block>
void add_reference_code(Format& format) {
  if constexpr (std::is_same_v<Block, q8_ks::Block>) {  // its rows are planes, not blocks
    format.quantize = q8_ks::quantize_row;
    format.dequantize = q8_ks::dequantize_row;
  } else {
    format.dequantize = dequantize_blocks<Block>;
    format.quantize = quantize_blocks<Block>;
  }
}

// Only the activation formats have one.
template <class Block>
void add_encoder(Format& format) {
  if constexpr (std::is_same_v<Block, q8_0::Block> || std::is_same_v<Block, q8_0_g128::Block>) {
    format.scale_group = Block::kElements;
    format.encode = encode_q8_0<Block::kElements>;
  } else if constexpr (std::is_same_v<Block, q8_1::Block>) {
    format.scale_group = Block::kElements;
    format.encode = encode_q8_1;
    format.rounded_sum = [](const void* block) {
      return to_float(static_cast<const Block*>(block)->sum);
    };
  } else if constexpr (std::is_same_v<Block, q8_k::Block>) {
    format.scale_group = Block::kElements;
    format.encode = encode_q8_k;
  } else if constexpr (std::is_same_v<Block, q8_ks::Block>) {
    format.scale_group = q8_ks::kScaleGroup;
    format.encode = encode_q8_ks;
  }
}

template <class Block, int Elements, int Bytes>
Format with_decoder(int gguf_type) {
  static_assert(Block::kElements == Elements && sizeof(Block) == Bytes,
                "the row in tierbench/formats.h disagrees with the block");
  Format format = {Block::kName, gguf_type, Elements, Bytes};
  add_reference_code<Block>(format);
  add_encoder<Block>(format);
  return format;
}

// If the header of the weights has a `reference_dot` for these activations.
template <class Weights, class Activations>
void add_reference_dot(Format& format) {
  if constexpr (requires(const Weights* w, const Activations* a) { reference_dot(w, a, 0); }) {
    const ReferenceDot dot = [](const void* w, const void* a, int64_t k) {
      return reference_dot(static_cast<const Weights*>(w), static_cast<const Activations*>(a), k);
    };
    format.reference_dots.emplace_back(Activations::kName, dot);
  }
}

template <class Weights, class... Activations>
void add_reference_dots(Format& format) {
  (add_reference_dot<Weights, Activations>(format), ...);
}

template <class Block>
std::vector<int> half_offsets_of() {
  if constexpr (requires { &Block::header; }) {
    return {offsetof(Block, header.scale), offsetof(Block, header.offset_scale)};
  } else if constexpr (requires { &Block::offset_scale; }) {
    return {offsetof(Block, scale), offsetof(Block, offset_scale)};
  } else if constexpr (requires { &Block::minimum; }) {
    return {offsetof(Block, scale), offsetof(Block, minimum)};
  } else if constexpr (requires(Block block) { block.scale = Half{}; }) {
    return {offsetof(Block, scale)};
  }
  return {};
}

template <class Block, int Elements, int Bytes, class Activations>
Format with_kernels(int gguf_type) {
  Format format = with_decoder<Block, Elements, Bytes>(gguf_type);
  format.usual_activations = Activations::kName;
  format.half_offsets = half_offsets_of<Block>();
  if constexpr (requires(Block& block) { make_canonical(block); })
    format.make_canonical = [](void* block) { make_canonical(*static_cast<Block*>(block)); };
  if constexpr (requires(Block block) { largest_scale(block); })
    format.largest_byte_scale = [](const void* block) {
      return largest_scale(*static_cast<const Block*>(block));
    };
  add_reference_dots<Block, q8_0::Block, q8_1::Block, q8_k::Block, q8_ks::Block, f16::Block,
                     bf16::Block, f32::Block>(format);
  return format;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types
#define TB_WITH_KERNELS(name, type, elements, bytes, activations) \
  with_kernels<name::Block, elements, bytes, activations::Block>(type),
#define TB_WITH_DECODER(name, type, elements, bytes) \
  with_decoder<name::Block, elements, bytes>(type),
#define TB_BY_BUILD(name, type, elements, bytes, activations) \
  Format{#name, type, elements, bytes, nullptr, nullptr, #activations},
#define TB_SIZE_ONLY(name, type, elements, bytes) Format{#name, type, elements, bytes},
// NOLINTEND(bugprone-macro-parentheses)

std::deque<Format>& catalogue() {
  static std::deque<Format> formats = {
      TB_FORMATS(TB_WITH_KERNELS, TB_WITH_DECODER, TB_BY_BUILD, TB_SIZE_ONLY)};
  return formats;
}

}  // namespace

const std::deque<Format>& all_formats() { return catalogue(); }

const Format& add_format(Format offered) {
  const auto layout = [](const Format& format) {
    return std::array{format.gguf_type, format.block_elements, format.block_bytes,
                      format.row_header_bytes};
  };
  const auto known = std::ranges::find(catalogue(), layout(offered), layout);
  if (known != catalogue().end()) {
    if (known->samples != nullptr) return *known;
    if (known->dequantize == nullptr) known->dequantize = std::move(offered.dequantize);
    known->samples = std::move(offered.samples);
    known->lender = std::move(offered.lender);
    return *known;
  }
  static std::deque<std::string> names;
  std::string& name = names.emplace_back(offered.name);
  while (find_format(name) != nullptr) name.append("_").append(std::to_string(offered.gguf_type));
  offered.name = name;
  return catalogue().emplace_back(std::move(offered));
}

const Format* find_format(std::string_view name) {
  const auto found = std::ranges::find(catalogue(), name, &Format::name);
  return found == catalogue().end() ? nullptr : &*found;
}

const Format* find_gguf_type(int type) {
  const auto found =
      std::ranges::find(catalogue().rbegin(), catalogue().rend(), type, &Format::gguf_type);
  return type < 0 || found == catalogue().rend() ? nullptr : &*found;
}

ReferenceDot find_reference_dot(const Format& weights, const Format& activations) {
  // A Q8_0_G128 row is a Q8_0 row whose scales happen to repeat.
  const std::string_view read_as =
      activations.name == q8_0_g128::Block::kName ? q8_0::Block::kName : activations.name;
  for (const auto& [name, dot] : weights.reference_dots) {
    if (name == read_as) return dot;
  }
  return nullptr;
}

}  // namespace tb
